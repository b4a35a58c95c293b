# Makes the container q3 from the blocks of docs/gate.md, and leaves a call of send_email waiting for approval.
intentd create -f mail.yaml --name q3
go build -C ~/intentd/examples/revenue/tools -o ~/tools
(intentd gate --in q3 --approval-timeout 3m -- ~/tools mail > /dev/null 2>&1 << 'CALLS' &)
{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"example","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send_email","arguments":{"to":"board@example.com","body":"up","options":{"region":"eu"}}}}
CALLS
intentd approve --wait
