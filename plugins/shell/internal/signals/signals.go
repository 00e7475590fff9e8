// Package signals names Linux's signals. None is ever really sent: a process of the shell is signalled by ending its
// context with a Signal as the cause.
package signals

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Signal is one of Linux's signals, or an event that can be trapped like one. As an error it is why a process ended.
type Signal int

// The signals and events that the shell itself knows of.
const (
	Exit   Signal = 0
	Int    Signal = 2
	Quit   Signal = 3
	Kill   Signal = 9
	Pipe   Signal = 13
	Alarm  Signal = 14
	Term   Signal = 15
	RTMin  Signal = 34
	RTMax  Signal = 64
	Debug  Signal = 65
	Err    Signal = 66
	Return Signal = 67
)

var names = [...]string{
	"EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
	"TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH",
	"IO", "PWR", "SYS",
}

// Name has no "SIG". It is empty for a number that has none.
func (s Signal) Name() string {
	const middle = (RTMin + RTMax) / 2
	switch {
	case s >= 0 && int(s) < len(names):
		return names[s]
	case s < RTMin || s > Return:
		return ""
	case s > RTMax:
		return [...]string{"DEBUG", "ERR", "RETURN"}[s-Debug]
	case s <= middle:
		return strings.TrimSuffix("RTMIN+"+strconv.Itoa(int(s-RTMin)), "+0")
	}
	return strings.TrimSuffix("RTMAX-"+strconv.Itoa(int(RTMax-s)), "-0")
}

func (s Signal) Error() string {
	if s.Real() {
		return "SIG" + s.Name()
	}
	return s.Name()
}

// Description is how a shell says that the signal ended a job.
func (s Signal) Description() string {
	return cmp.Or(map[string]string{
		"HUP": "Hangup", "INT": "Interrupt", "QUIT": "Quit", "ABRT": "Aborted", "KILL": "Killed", "PIPE": "Broken pipe",
		"USR1": "User defined signal 1", "USR2": "User defined signal 2", "SEGV": "Segmentation fault",
		"ALRM": "Alarm clock", "TERM": "Terminated",
	}[s.Name()], s.Error())
}

// Real reports whether s is a signal and not an event.
func (s Signal) Real() bool { return s > Exit && s <= RTMax }

// Status is the exit status of a process that the signal ended.
func (s Signal) Status() int { return 128 + int(s) }

// Bit stands for a real signal in a set.
func (s Signal) Bit() uint64 { return 1 << (s - 1) }

// Fatal reports whether the signal ends a process that has no trap for it. Nothing here is ever stopped.
func (s Signal) Fatal() bool {
	return !slices.Contains([]string{"CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "WINCH"}, s.Name())
}

// Parse reads a number, or a name in either case with or without "SIG".
func Parse(text string) (Signal, bool) {
	if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
		return Signal(n), n >= 0 && Signal(n) <= RTMax
	}
	text = strings.ToUpper(text)
	for s := range Return + 1 {
		if name := s.Name(); name != "" && (text == name || text == s.Error()) {
			return s, true
		}
	}
	return 0, false
}

type outerKey struct{}

// After returns a context that s ends after a while.
func After(ctx context.Context, wait time.Duration, s Signal) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(context.WithValue(ctx, outerKey{}, ctx), wait, s)
}

// Aftermath returns the context in which a process may clean up once it has been signalled: parent, or if a context
// from After has ended, the one that it was made from.
func Aftermath(parent context.Context) context.Context {
	if outer, ok := parent.Value(outerKey{}).(context.Context); ok && parent.Err() != nil {
		return outer
	}
	return parent
}
