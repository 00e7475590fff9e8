// Package plugintest is the plugin contract as a test. It starts a plugin just as a host does, talks to it across the
// real wire, and checks that it keeps the protocol and that what it declares is true.
//
//	func TestContract(t *testing.T) { plugintest.Run(t, plugintest.Plugin{}) }
//
// The kit knows no guest language, so the author supplies [Snippets]. The command bulkhead plugin verify runs the
// same checks on a plugin in any language.
package plugintest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Plugin says what to check. Every field is optional.
type Plugin struct {
	// Command is the program and its arguments. Without one, Run builds the main package in Dir.
	Command []string
	// Env holds NAME=value entries. As under a host, the plugin gets none of this process's variables.
	Env []string
	// Dir stands for the config's folder, and is where the plugin starts. It defaults to the current one.
	Dir string
	// Config is the backend's config block: anything that encodes to a JSON object.
	Config any
	// Access is the most that is granted. It defaults to write.
	Access sdk.Access
	// Pins and Attach are the plugin block's sha256 and attach, with absolute paths.
	Pins   map[string]string
	Attach string

	// Snippets default, in Run, to the file snippets.txt in Dir, and failing that to [Stock] for the plugin's kind.
	Snippets Snippets
	// Only names the checks to run, if not all.
	Only []string
	// Listen is the IP address of this machine that guests must fail to reach. It defaults to 127.0.0.1, which a remote
	// sandbox would miss whatever its network.
	Listen string
	// Patience is how long the plugin may take over one step, by default 30 seconds. StartTimeout is for starting a
	// worker or a sandbox, by default two minutes.
	Patience, StartTimeout time.Duration

	// Log gets what the plugin logs. Mask hides secrets in that and in outcomes.
	Log  hclog.Logger
	Mask func(string) string
}

func (p *Plugin) fillDefaults() (err error) {
	p.Access, p.Listen = cmp.Or(p.Access, sdk.AccessWrite), cmp.Or(p.Listen, "127.0.0.1")
	p.Patience, p.StartTimeout = cmp.Or(p.Patience, 30*time.Second), cmp.Or(p.StartTimeout, 2*time.Minute)
	if p.Log == nil {
		p.Log = hclog.NewNullLogger()
	}
	if p.Mask == nil {
		p.Mask = func(text string) string { return text }
	}
	if p.Dir, err = filepath.Abs(p.Dir); err != nil {
		return err
	}
	if len(p.Command) == 0 {
		return errors.New("the plugin has no command")
	}
	if program := p.Command[0]; filepath.Base(program) == program {
		program, err = exec.LookPath(program)
		p.Command = append([]string{program}, p.Command[1:]...)
	}
	return cmp.Or(err, p.Snippets.check())
}

// Outcome is how one check went.
type Outcome struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	// Detail says why it failed or did not run.
	Detail string `json:"detail,omitempty"`
}

// Status sorts outcomes.
type Status string

// The statuses.
const (
	Passed Status = "passed"
	Failed Status = "failed"
	// NotRun is a promise of the plugin's that went unchecked, most often for want of a snippet.
	NotRun Status = "not run"
	// NotDeclared is a check of something that the plugin does not promise.
	NotDeclared Status = "not declared"
)

// Report is the outcomes, in order.
type Report []Outcome

// With names the checks that have a status.
func (r Report) With(status Status) (checks []string) {
	for _, outcome := range r {
		if outcome.Status == status {
			checks = append(checks, outcome.Check)
		}
	}
	return checks
}

// T is the part of [testing.T] that [Run] uses. Importing that package would put it in the bulkhead command.
type T interface {
	Context() context.Context
	Errorf(format string, args ...any)
	Fatal(args ...any)
	Helper()
	Logf(format string, args ...any)
	TempDir() string
}

// Run fails the test for each check that fails, and logs those that did not run.
func Run(t T, plugin Plugin) Report {
	t.Helper()
	var err error
	if plugin.Snippets == nil {
		plugin.Snippets, err = ReadSnippets(filepath.Join(plugin.Dir, SnippetsFile))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			t.Fatal(err)
		}
	}
	if plugin.Command == nil {
		if plugin.Command, err = build(t.Context(), plugin.Dir, t.TempDir()); err != nil {
			t.Fatal(err)
		}
	}
	report, err := Verify(t.Context(), plugin, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, outcome := range report {
		switch outcome.Status {
		case Failed:
			t.Errorf("%s: %s", outcome.Check, outcome.Detail)
		case NotRun:
			t.Logf("%s: not run: %s", outcome.Check, outcome.Detail)
		}
	}
	return report
}

func build(ctx context.Context, dir, into string) ([]string, error) {
	program := filepath.Join(into, "plugin.exe") // Windows needs the suffix, and no other system minds it.
	cmd := exec.CommandContext(ctx, "go", "build", "-o", program, ".")
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("build the plugin: %w\n%s", err, output)
	}
	return []string{program}, nil
}
