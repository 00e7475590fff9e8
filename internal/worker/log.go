package worker

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
)

// pluginLog passes on what a plugin says, without the config's secrets and with the exec that it was running.
type pluginLog struct {
	hclog.Logger
	mask func(string) string
	exec *atomic.Pointer[string]
}

func (l *pluginLog) Log(level hclog.Level, message string, args ...any) {
	if level < l.GetLevel() {
		return
	}
	args = slices.Clone(args)
	for i, arg := range args {
		text := fmt.Sprint(arg)
		if masked := l.mask(text); masked != text {
			args[i] = masked
		}
	}
	tagged := slices.ContainsFunc(args, func(arg any) bool { name, _ := arg.(string); return name == "exec" })
	if id := l.exec.Load(); id != nil && !tagged {
		args = append(args, "exec", *id)
	}
	l.Logger.Log(level, l.mask(message), args...)
}

func (l *pluginLog) Trace(message string, args ...any) { l.Log(hclog.Trace, message, args...) }
func (l *pluginLog) Debug(message string, args ...any) { l.Log(hclog.Debug, message, args...) }
func (l *pluginLog) Info(message string, args ...any)  { l.Log(hclog.Info, message, args...) }
func (l *pluginLog) Warn(message string, args ...any)  { l.Log(hclog.Warn, message, args...) }
func (l *pluginLog) Error(message string, args ...any) { l.Log(hclog.Error, message, args...) }

func (l *pluginLog) Named(name string) hclog.Logger {
	return &pluginLog{Logger: l.Logger.Named(name), mask: l.mask, exec: l.exec}
}

// Write logs what a plugin prints after the handshake.
func (l *pluginLog) Write(p []byte) (int, error) {
	l.Debug(strings.TrimSpace(string(p)))
	return len(p), nil
}

// libraryLog takes go-plugin's own remarks, in which the end of every worker that we killed is a warning. What the plugin
// says goes through Named.
type libraryLog struct{ *pluginLog }

func (l libraryLog) Info(message string, args ...any)  { l.Debug(message, args...) }
func (l libraryLog) Warn(message string, args ...any)  { l.Debug(message, args...) }
func (l libraryLog) Error(message string, args ...any) { l.Debug(message, args...) }
