package interp

import (
	"slices"
	"strconv"
	"strings"
)

// signal is one of Linux's signals, or an event that can be trapped like one. As an error it is why a process ended.
type signal int

const (
	signalExit   signal = 0
	signalInt    signal = 2
	signalQuit   signal = 3
	signalKill   signal = 9
	signalPipe   signal = 13
	signalAlarm  signal = 14
	signalTerm   signal = 15
	signalRTMin  signal = 34
	signalRTMax  signal = 64
	signalDebug  signal = 65
	signalErr    signal = 66
	signalReturn signal = 67
)

var signalNames = [...]string{
	"EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2", "PIPE", "ALRM",
	"TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "XCPU", "XFSZ", "VTALRM", "PROF", "WINCH",
	"IO", "PWR", "SYS",
}

// name has no "SIG". It is empty for a number that has none.
func (s signal) name() string {
	const middle = (signalRTMin + signalRTMax) / 2
	switch {
	case s >= 0 && int(s) < len(signalNames):
		return signalNames[s]
	case s < signalRTMin || s > signalReturn:
		return ""
	case s > signalRTMax:
		return [...]string{"DEBUG", "ERR", "RETURN"}[s-signalDebug]
	case s <= middle:
		return strings.TrimSuffix("RTMIN+"+strconv.Itoa(int(s-signalRTMin)), "+0")
	}
	return strings.TrimSuffix("RTMAX-"+strconv.Itoa(int(signalRTMax-s)), "-0")
}

func (s signal) Error() string {
	if s.real() {
		return "SIG" + s.name()
	}
	return s.name()
}

func (s signal) real() bool { return s > signalExit && s <= signalRTMax }

func (s signal) bit() uint64 { return 1 << (s - 1) }

// fatal reports whether the signal ends a process that has no trap for it. Nothing here is ever stopped.
func (s signal) fatal() bool {
	return !slices.Contains([]string{"CHLD", "CONT", "STOP", "TSTP", "TTIN", "TTOU", "URG", "WINCH"}, s.name())
}

// parseSignal reads a number, or a name in either case with or without "SIG".
func parseSignal(text string) (signal, bool) {
	if n, err := strconv.Atoi(strings.TrimSpace(text)); err == nil {
		return signal(n), n >= 0 && signal(n) <= signalRTMax
	}
	text = strings.ToUpper(text)
	for s := range signalReturn + 1 {
		if name := s.name(); name != "" && (text == name || text == s.Error()) {
			return s, true
		}
	}
	return 0, false
}
