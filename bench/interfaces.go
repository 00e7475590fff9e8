package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/bench/internal/report"
	"github.com/bulkhead-run/bulkhead/bench/internal/ways"
	"github.com/bulkhead-run/bulkhead/client"
	"github.com/bulkhead-run/bulkhead/host"
)

// benchInterfaces times each feature through each interface. All work in one data directory.
func benchInterfaces(scratch string) error {
	binary, err := buildCommand(scratch)
	if err != nil {
		return err
	}
	data := filepath.Join(scratch, "data")
	command := []string{binary, "--data", data}
	h, err := bulkhead.Open(host.Options{DataDir: data, Executable: binary})
	if err != nil {
		return err
	}
	defer h.Close()
	const setUp = "mkdir few many; for n in $(seq 10); do echo $n > few/$n; done; for n in $(seq 5000); do echo $n > many/$n; done"
	if _, _, err := ours(h, host.Request{Workspace: ways.Workspace, Source: setUp}).Run(); err != nil {
		return err
	}
	s, err := startServer(binary, data)
	if err != nil {
		return err
	}
	defer s.stop()
	c, err := client.Open(context.Background(), client.Options{URL: s.url, Token: s.token})
	if err != nil {
		return err
	}
	defer c.Close()
	conn, err := grpc.NewClient("passthrough:///"+strings.TrimPrefix(s.url, "http://"),
		grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	mcp, stop, err := ways.OverMCP(command)
	if err != nil {
		return err
	}
	defer func() { _ = stop() }()
	embedded, embeddedErr := ways.InGo("Go", h)
	remote, remoteErr := ways.InGo("The Go client", c)
	if err := cmp.Or(embeddedErr, remoteErr); err != nil {
		return err
	}
	return raceWays(embedded, ways.OnCommandLine(command, scratch), mcp,
		ways.OverHTTP(s.url, s.token), ways.OverGRPC(conn, s.token), remote)
}

// feature is one row of the table.
type feature struct {
	title string
	// prepare returns nil for a way that lacks the feature.
	prepare func(ways.Way) ways.Run
	// ends is how the output must end. No way may leave that out.
	ends string
	// notForModels is set for what MCP's tools cut short, or don't take.
	notForModels bool
}

// lines makes text of about that size, each of whose lines is the format with a number and a word.
func lines(size int, format string) string {
	var text strings.Builder
	for i := 0; text.Len() < size; i++ {
		fmt.Fprintf(&text, format, i, strconv.FormatInt(int64(i)*7919, 36))
	}
	return text.String()
}

func features() []feature {
	const logLine, last = "%d GET /items/%s \"quoted\" took some ms\n", "the last line\n"
	small, middling, large := lines(4<<10, logLine)+last, lines(8<<20, logLine)+last, lines(30<<20, logLine)+last
	input := "[" + lines(1<<20, `{"id":%d,"name":"%s"},`) + "null]"
	exec := func(e ways.Exec) func(ways.Way) ways.Run {
		e.Backend = cmp.Or(e.Backend, "shell")
		return func(w ways.Way) ways.Run { return w.Exec(e) }
	}
	module := func(source string) func(ways.Way) ways.Run {
		return exec(ways.Exec{Backend: "js", Source: source, Input: []byte(input)})
	}
	write := func(name, content string) func(ways.Way) ways.Run {
		return func(w ways.Way) ways.Run { return w.Write(name, content) }
	}
	read := func(name string) func(ways.Way) ways.Run { return func(w ways.Way) ways.Run { return w.Read(name) } }
	list := func(name string) func(ways.Way) ways.Run { return func(w ways.Way) ways.Run { return w.List(name) } }
	edit := func(name string) func(ways.Way) ways.Run {
		return func(w ways.Way) ways.Run {
			if w.Edit == nil {
				return nil
			}
			return w.Edit(name, last, last)
		}
	}
	snapshot := func(w ways.Way) ways.Run { return w.Snapshot() }
	return []feature{
		{"Shell `echo hi`", exec(ways.Exec{Source: "echo hi"}), "hi", false},
		{"A module that prints", exec(ways.Exec{Backend: "js", Source: "console.log('hi')"}), "hi", false},
		{"Container `echo hi`", exec(ways.Exec{Backend: "container", Source: "echo hi"}), "hi", false},
		{"4 MiB of source, nearly all comments", exec(ways.Exec{Source: lines(4<<20, "# "+logLine) + "echo hi"}), "hi", false},
		{"30 MiB of standard input", exec(ways.Exec{Source: "wc -c", Stdin: large}), strconv.Itoa(len(large)), true},
		{"An input of 1 MiB", module("export default (x) => x.pop()"), "null", false},
		{"The same, returned as the value", module("export default (x) => x"), input, true},
		{"Writing a file of 4 KiB", write("small", small), "", false},
		{"Reading it", read("small"), small, false},
		{"Editing it", edit("small"), "", false},
		{"Writing a file of 8 MiB", write("middling", middling), "", false},
		{"Editing that", edit("middling"), "", false},
		{"Writing a file of 30 MiB", write("large", large), "", false},
		{"Reading that", read("large"), large, true},
		{"The same as an exec's output", exec(ways.Exec{Source: "cat large"}), large[len(large)-1000:], false},
		{"Listing 10 files", list("few"), "10", false},
		{"Listing 5,000", list("many"), "5000", true},
		{"A snapshot of all that, unchanged", snapshot, "", true},
	}
}

func raceWays(all ...ways.Way) error {
	table := "| Work |"
	for _, w := range all {
		table += " " + w.Name + " |"
	}
	table += "\n|---|" + strings.Repeat("--:|", len(all))
	for _, f := range features() {
		var contenders []race.Contender
		for _, w := range all {
			if f.notForModels && w.Name == "MCP" {
				continue
			}
			if run := f.prepare(w); run != nil {
				contenders = append(contenders, race.Contender{Name: w.Name, Run: endingIn(f.ends, run)})
			}
		}
		medians, err := race.Sprint(f.title, contenders...)
		if err != nil {
			return err
		}
		table += "\n| " + f.title + " |"
		for _, w := range all {
			if took, timed := medians[w.Name]; timed {
				table += " " + report.Figure(took.Seconds()*1000)
			}
			table += " |"
		}
	}
	race.Take() // The table takes the place of a row for each pair.
	race.Note("%s", table)
	return nil
}

// endingIn checks the output itself, since each interface words its replies in its own way.
func endingIn(end string, run ways.Run) ways.Run {
	return func() (string, time.Duration, error) {
		output, took, err := run()
		if err == nil && !strings.HasSuffix(strings.TrimSpace(output), strings.TrimSpace(end)) {
			err = fmt.Errorf("it gave %.200q, which does not end in %.200q", output, end)
		}
		return "", took, err
	}
}
