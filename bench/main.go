// Command bench times Bulkhead beside its peers in one run, and prints the ratios beside their targets.
//
//	go run ./bench [-write] [SUITE]...
//
// It installs the peers in the user's cache folder, and needs Node and npm for that.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/bulkhead-run/bulkhead"
	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
	"github.com/bulkhead-run/bulkhead/host"
)

// suite is given an empty scratch folder.
type suite struct {
	name string
	run  func(scratch string) error
}

var suites = []suite{
	{"exec", benchExec},
	{"shell", benchShell},
	{"module", benchModule},
	{"workspace", benchWorkspace},
	{"container", benchContainer},
	{"network", benchNetwork},
	{"mcp", benchMCP},
	{"interfaces", benchInterfaces},
	{"kubernetes", benchKubernetes},
	{"plugin", benchPlugin},
	{"growth", benchGrowth},
}

func main() {
	bulkhead.Main()
	var names []string
	for _, s := range suites {
		names = append(names, s.name)
	}
	write := flag.Bool("write", false, "put the figures in "+pageFile+", and draw its chart")
	flag.Parse()
	wanted := flag.Args()
	if len(wanted) == 0 {
		wanted = names
	}
	for _, name := range wanted {
		i := slices.Index(names, name)
		if i < 0 {
			fmt.Fprintf(os.Stderr, "there is no suite %q; the suites are %v\n", name, names)
			os.Exit(2)
		}
		if err := suites[i].measure(*write); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

func (s suite) measure(write bool) error {
	scratch, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	err = s.run(scratch)
	section := race.Take()
	fmt.Printf("\n## %s\n\n%s", s.name, section.Markdown())
	if err != nil || !write {
		return err
	}
	return writePage(s.name, section)
}

// ours is the contender that runs a request through the Go API. Its output is the guest's, and then the value.
func ours(h *host.Host, req host.Request) race.Contender {
	if req.Workspace == "" && req.Dir == "" {
		req.Workspace = "bench"
	}
	return race.Contender{Name: "Bulkhead", Run: race.Timed(func() (string, error) {
		result, err := h.Exec(context.Background(), req)
		if err != nil {
			return "", err
		}
		if result.Status != host.Completed {
			return "", fmt.Errorf("%s: %s%.500s", result.Status, result.Message, result.Stderr)
		}
		return result.Stdout + string(result.Value), nil
	})}
}

// running times a whole process.
func running(dir, program string, args ...string) func() (string, time.Duration, error) {
	return race.Timed(func() (string, error) { return peers.Output(dir, program, args...) })
}
