package main

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
	"github.com/bulkhead-run/bulkhead/bench/internal/race"
)

const (
	bashkit = "@everruns/bashkit@0.18.2"
	gbash   = "github.com/ewhauser/gbash@v0.0.39-0.20260831013554-88728c5a0618"
	// shellPatience is how long a virtual shell may take over one run.
	shellPatience = 20 * time.Second
)

//go:embed testdata/shell
var shellDrivers embed.FS

// virtualShell is the command line of a resident peer.
type virtualShell struct {
	name string
	argv []string
}

func installShells(files string) ([]virtualShell, error) {
	modules, err := peers.NPM(justBash, bashkit)
	if err != nil {
		return nil, err
	}
	module := filepath.Join(filepath.Dir(modules), filepath.Base(gbash))
	for name, dir := range map[string]string{"peers.mjs": modules, "gbash.go": module} {
		driver, err := shellDrivers.ReadFile("testdata/shell/" + name)
		if err != nil {
			return nil, err
		}
		if err := writeWithParents(filepath.Join(dir, name), driver); err != nil {
			return nil, err
		}
	}
	requirement := "module driver\n\ngo 1.26\n\nrequire " + strings.Replace(gbash, "@", " ", 1) + "\n"
	if err := os.WriteFile(filepath.Join(module, "go.mod"), []byte(requirement), 0o644); err != nil {
		return nil, err
	}
	if _, err := peers.Output(module, "go", "build", "-mod=mod", "-o", "driver", "."); err != nil {
		return nil, err
	}
	script := filepath.Join(modules, "peers.mjs")
	return []virtualShell{
		{"just-bash", []string{"node", script, "just-bash", files}},
		{"bashkit", []string{"node", script, "bashkit", files}},
		{"gbash", []string{filepath.Join(module, "driver"), files}},
	}, nil
}

// start returns a contender that gives up if it is too slow, dies, or prints something other than want.
func (s virtualShell) start(source, want string) (_ race.Contender, stop func(), err error) {
	cmd := peers.Command("", s.argv[0], s.argv[1:]...)
	resident, err := peers.StartResident(cmd)
	if err != nil {
		return race.Contender{}, nil, err
	}
	ask := resident.Asking(source)
	return race.Contender{Name: s.name, Target: 2, Run: func() (string, time.Duration, error) {
		kill := time.AfterFunc(shellPatience, func() { _ = cmd.Process.Kill() })
		output, took, err := ask()
		switch {
		case !kill.Stop():
			err = fmt.Errorf("%w after %s", race.ErrGaveUp, shellPatience)
		case err != nil:
			err = fmt.Errorf("%w: %s", race.ErrGaveUp, strings.TrimPrefix(err.Error(), race.ErrGaveUp.Error()+": "))
		case output != want:
			err = fmt.Errorf("%w: printed %.30q, not %.30q", race.ErrGaveUp, output, want)
		}
		return output, took, err
	}}, func() { _ = resident.Close() }, nil
}
