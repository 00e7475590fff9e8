package config

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// readPlugin returns nil if the block has a mistake.
func (r *reader) readPlugin(b block) *Plugin {
	plugin := &Plugin{Name: b.label()}
	before := len(r.mistakes)
	r.read(b, r.pluginSchema(plugin))
	r.require(b, "command", `Say how to start the plugin, such as command = ["./my-plugin"].`)
	if plugin.Attach != "" && len(plugin.Pins) > 0 {
		r.reportIn(b, "A pin can't hold for an attached plugin", "The host does not start it. Remove attach or sha256.")
	}
	if len(r.mistakes) > before {
		return nil
	}
	return plugin
}

func (r *reader) pluginSchema(p *Plugin) schema {
	return schema{
		"command": typed(r, `a list of strings, such as ["python3", "backend.py"]`, private, func(command []string) string {
			if err := r.setCommand(p, command); err != nil {
				return sentence(err)
			}
			return ""
		}),
		"sha256": typed(r, `an object, such as { "backend.py" = "9f86..." }`, private, func(pins map[string]string) string {
			if err := r.setPins(p, pins); err != nil {
				return sentence(err)
			}
			return ""
		}),
		"attach": typed(r, "a string", private, func(socket string) string {
			var err error
			if p.Attach, err = r.hostPath(socket); err != nil {
				return sentence(err)
			}
			return ""
		}),
		"env": r.variables(&p.Env),
	}
}

func (r *reader) setCommand(p *Plugin, command []string) error {
	if len(command) == 0 || command[0] == "" {
		return errors.New("the list must start with a program")
	}
	program, err := r.findProgram(command[0])
	if err != nil {
		return err
	}
	p.Command = append([]string{program}, command[1:]...)
	p.Files = append(p.Files, program)
	for _, arg := range command[1:] {
		if path, err := r.hostPath(arg); err == nil && arg != "" {
			if _, err := os.Stat(path); err == nil {
				p.Files = append(p.Files, path)
			}
		}
	}
	return nil
}

func (r *reader) findProgram(name string) (string, error) {
	if filepath.Base(name) == name {
		path, err := exec.LookPath(name)
		if err != nil {
			return "", fmt.Errorf("there is no program %q on PATH; one beside the config is written %q", name, "./"+name)
		}
		return path, nil
	}
	path, err := r.hostPath(name)
	if err != nil {
		return "", err
	}
	switch _, err = exec.LookPath(path); {
	case errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("the file %s does not exist; build or install the plugin", path)
	case err != nil:
		return "", fmt.Errorf("the file %s is not executable", path)
	}
	return path, nil
}

func (r *reader) setPins(p *Plugin, pins map[string]string) error {
	p.Pins = map[string]string{}
	for name, sum := range pins {
		if decoded, err := hex.DecodeString(sum); err != nil || len(decoded) != sha256.Size {
			return fmt.Errorf("the sum for %s must be 64 hexadecimal digits", name)
		}
		path, err := r.hostPath(name)
		if err != nil {
			return err
		}
		p.Pins[path] = strings.ToLower(sum)
		p.Files = append(p.Files, path)
	}
	return nil
}

// allowForBreakpoints lifts the deadlines that the operator left alone, if the backend's plugin is under a debugger.
func (b *Backend) allowForBreakpoints() {
	const day = 24 * time.Hour
	if b.Plugin == nil || b.Plugin.Attach == "" {
		return
	}
	if !b.Wrote("start_timeout") {
		b.StartTimeout = day
	}
	if !b.Wrote("limits", "timeout") {
		b.Limits.Timeout = day
	}
}
