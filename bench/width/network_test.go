package width

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/intentd/intentd/vmtest/harness"
)

// httpClient is a guest's program that runs each line of its input, and then says so.
const httpClient = `import http.client, itertools, socket, sys
def connect(): return http.client.HTTPConnection("host.internal", int(sys.argv[1]))
def get(server, size=0, headers={}, body=None):
    server.request("GET", f"/files/{size}", body, headers)
    response = server.getresponse()
    assert response.status == 200
    while response.read(1 << 20): pass
names = (f"h{i}.example.com" for i in itertools.count())
for line in sys.stdin:
    exec(line)
    print("done", flush=True)
`

// startClient runs httpClient beside a server of as many random bytes as a path says, and returns a maker of its jobs.
// HOST in the rules stands for that server.
func startClient(b *testing.B, rules string, env ...string) func(name, python string) job {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		size, _ := strconv.Atoi(strings.TrimPrefix(request.URL.Path, "/files/"))
		reply.Header().Set("Content-Length", strconv.Itoa(size))
		for ; size > 0; size -= len(noise) {
			_, _ = reply.Write(noise[:min(size, len(noise))])
		}
	}))
	b.Cleanup(server.Close)
	port := strings.TrimPrefix(server.URL, "http://127.0.0.1:")
	intent := "objective: Fetch\nallow:\n  exec: [python3]\n  read: [.]\n  connect: [HOST, '*.example.com']\n" + rules
	u := harness.NewUser(b, strings.ReplaceAll(intent, "HOST", "host.internal:"+port))
	u.Env = append(u.Env, env...)
	u.Intentd("trust").Expect(0)
	python := u.Start("run", "--rm", "--", "python3", "-c", httpClient, port)
	do := func(line string) {
		python.Say(line)
		python.Stdout.Await("done\n")
	}
	do("get(connect())")
	return func(name, line string) job { return job{name: name, run: func() { do(line) }} }
}

const (
	anyRequest     = "http:\n  HOST: /**\n"
	twentyRequests = "server = connect(); [get(server) for _ in range(20)]"
)

func BenchmarkConnectRules(b *testing.B) {
	grow(b, 30, func(b *testing.B, rules int) []job {
		var intent strings.Builder
		intent.WriteString("objective: Reach many hosts\nallow:\n  exec: [/usr/bin/true]\n  connect:\n")
		for i := range rules / 3 {
			fmt.Fprintf(&intent, "    - [api.team%d.example.com, '*.cdn%d.example.net:8000-8999', 10.%d.%d.0/24:5432]\n", i, i, i/256, i%256)
		}
		u := harness.NewUser(b, intent.String())
		u.Intentd("trust").Expect(0)
		u.Must("run", "--rm", "--", "true")
		return []job{command(u, "why", "why", "connect", "api.team0.example.com"), command(u, "run", "run", "--rm", "--", "true")}
	})
}

func BenchmarkNamesResolved(b *testing.B) {
	grow(b, 5, func(b *testing.B, names int) []job {
		return []job{startClient(b, "")("resolve", fmt.Sprintf("[socket.gethostbyname(next(names)) for _ in range(%d)]", names))}
	})
}

func BenchmarkConnectionsAtOnce(b *testing.B) {
	grow(b, 2, func(b *testing.B, connections int) []job {
		line := fmt.Sprintf("all = [connect() for _ in range(%d)]; [get(one) for one in all]; [one.close() for one in all]", connections)
		return []job{startClient(b, anyRequest)("request on each", line)}
	})
}

func BenchmarkRequestRules(b *testing.B) {
	grow(b, 30, func(b *testing.B, rules int) []job {
		var limit strings.Builder
		for i := range rules - 1 {
			fmt.Fprintf(&limit, "    - POST /repos/*/team%d/**\n", i)
		}
		return []job{startClient(b, "http:\n  HOST:\n"+limit.String()+"    - GET /files/*\n")("20 requests", twentyRequests)}
	})
}

func BenchmarkSecrets(b *testing.B) {
	grow(b, 2, func(b *testing.B, secrets int) []job {
		rules, env := "secrets:\n", []string{}
		for i := range secrets {
			rules += fmt.Sprintf("  TOKEN%d: HOST\n", i)
			env = append(env, fmt.Sprintf("TOKEN%d=%x%x", i, rand.Uint64(), rand.Uint64()))
		}
		python := startClient(b, rules, env...)
		return []job{python("20 requests", twentyRequests), python("download 32 MB", "get(connect(), 32 << 20)")}
	})
}

func BenchmarkMegabytesInARequest(b *testing.B) {
	grow(b, 1, func(b *testing.B, megabytes int) []job {
		python := startClient(b, "secrets:\n  TOKEN: HOST\n", "TOKEN=a-value-to-mask")
		return []job{
			python("download", fmt.Sprintf("get(connect(), %d << 20)", megabytes)),
			python("upload", fmt.Sprintf("get(connect(), body=[bytes(1 << 20)] * %d)", megabytes)),
			python("as many kB of headers", fmt.Sprintf("get(connect(), headers={f'X-{i}': 'a' * 1000 for i in range(%d)})", megabytes)),
		}
	})
}
