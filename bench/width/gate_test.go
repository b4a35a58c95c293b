package width

import (
	"fmt"
	"os/user"
	"strings"
	"testing"

	"github.com/intentd/intentd/internal/must"
	"github.com/intentd/intentd/vmtest/harness"
)

// gated is the job of a whole session with a gate, whose answers must hold a text. The server is sed, which answers each
// request with its own parameters.
func gated(u *harness.User, name, requests, want string) job {
	const greeting = `{"jsonrpc":"2.0","id":"hello","method":"initialize","params":{}}` + "\n"
	return job{name: name, run: func() {
		gate := u.Command("gate", "--in", "top", "--approval-timeout", "0", "--", "stdbuf", "-oL", "sed", `s/"method":"[^"]*","params"/"result"/`)
		gate.Stdin = strings.NewReader(greeting + requests)
		if answers := string(must.Get(gate.Output())); !strings.Contains(answers, want) || want != refused && strings.Contains(answers, refused) {
			panic(fmt.Sprintf("%s: %.2000s", name, answers))
		}
	}}
}

const refused, passed = "refused", `"result":{"arguments"`

func toolCalls(times int, tool, arguments string) string {
	return numbered(times, `{"jsonrpc":"2.0","id":"%d","method":"tools/call","params":{"name":"`+tool+`","arguments":`+arguments+"}}\n")
}

func listing(kind, items string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"%s/list","params":{"%[1]s":[%s{"name":"last"}]}}`+"\n", kind, items)
}

func mayMint(lines string) string {
	return fmt.Sprintf("may mint:\n  %s:\n%s", must.Get(user.Current()).Username, lines)
}

const saveTool = "tools:\n  save: {object: fs.write, verb: write, arguments: {file: [write, param path], text: size}}\nallow: {write: .}\n"

func BenchmarkOperations(b *testing.B) {
	grow(b, 50, func(b *testing.B, operations int) []job {
		s := newSite(b, saveTool+"operations:\n"+
			numbered(operations/2, "  free%d: {object: fs.write(path=free/%d), verbs: write, ceilings: {size: 1GB}}\n")+
			numbered(operations/2, "  asks%d: {object: fs.write(path=asks/%d), verbs: write, ceilings: {size: 1GB}, approval: required}\n")+
			mayMint(numbered(operations/2, "    - fs.write(path=asks/%d)\n")))
		return []job{
			command(s.User, "check", "check"),
			gated(s.User, "gate, 100 calls", toolCalls(100, "save", `{"file":"free/7/%d","text":"up"}`), passed),
			gated(s.User, "gate, 100 refusals", toolCalls(100, "save", `{"file":"other/%d","text":"up"}`), refused),
			command(s.User, "mint", "mint", "--in", "top", "asks24"),
			gated(s.User, "gate, 100 calls by a grant", toolCalls(100, "save", `{"file":"asks/24/%d","text":"up"}`), passed),
			gated(s.User, "gate, as many prompts hidden", listing("prompts", numbered(operations, `{"name":"prompt%d"},`)), `"prompts":[]`),
			s.inspect(), command(s.User, "narrow", "narrow", "top"),
		}
	})
}

func BenchmarkTools(b *testing.B) {
	grow(b, 50, func(b *testing.B, tools int) []job {
		s := newSite(b, "allow:\n  read:\n"+numbered(tools, "    - in/%d\n")+"  write: out\n"+
			"tools:\n"+numbered(tools, "  save%d: {arguments: {file: write}}\n"))
		return []job{
			gated(s.User, "gate, 100 calls", toolCalls(100, "save7", `{"file":"out/%d"}`), passed),
			gated(s.User, "gate, the list of tools", listing("tools", numbered(tools, `{"name":"save%d"},`)), "save7"),
		}
	})
}

const saveIntent = saveTool + "operations:\n  save: {object: fs.write(path=out), verbs: write, ceilings: {size: 1TB}}\n"

func BenchmarkKilobytesInAToolCall(b *testing.B) {
	grow(b, 50, func(b *testing.B, size int) []job {
		s := newSite(b, saveIntent)
		return []job{
			gated(s.User, "gate, one text", toolCalls(1, "save", `{"file":"out/a","text":"`+strings.Repeat(`a line\n`, size<<7)+`"}`), passed),
			gated(s.User, "gate, small values", toolCalls(1, "save", `{"file":"out/a","text":[`+strings.Repeat(`{"a":1},`, size<<7)+`0]}`), passed),
		}
	})
}

func BenchmarkPathsCharged(b *testing.B) {
	grow(b, 100, func(b *testing.B, paths int) []job {
		s := newSite(b, "tools:\n  save: {arguments: {files: write}}\nallow: {write: .}\noperations:\n"+
			numbered(paths/10, "  save%d: {object: fs.write(path=out/%d), verbs: write, ceilings: {calls: 1000000}}\n"))
		var files []string
		for i := range paths {
			files = append(files, fmt.Sprintf(`"out/%d/%d"`, i/10, i))
		}
		return []job{
			gated(s.User, "gate, all in one call", toolCalls(1, "save", `{"files":[`+strings.Join(files, ",")+`]}`), passed),
			gated(s.User, "gate, 100 more calls", toolCalls(100, "save", `{"files":"out/7/new%d"}`), passed),
			s.inspect(),
		}
	})
}

func BenchmarkMintedGrants(b *testing.B) {
	grow(b, 2, func(b *testing.B, grants int) []job {
		s := newSite(b, strings.Replace(saveIntent, "1TB}", "1TB}, approval: required", 1)+mayMint("    - save\n  alice: save\n"))
		for i := range grants {
			s.post("", "ApprovalService/Mint", fmt.Sprintf(`{"ref": "top", "operation": "save(path=out/%d)"}`, i)).run()
		}
		return []job{
			gated(s.User, "gate, 100 calls by the last", toolCalls(100, "save", fmt.Sprintf(`{"file":"out/%d/a","text":"up"}`, grants-1)), passed),
			command(s.User, "mint --list", "mint", "--in", "top", "--list"),
		}
	})
}
