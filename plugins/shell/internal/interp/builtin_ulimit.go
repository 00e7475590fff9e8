package interp

import (
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"
)

const unlimited = math.MaxUint64

// resourceLimit is what ulimit shows. It is remembered and holds nothing: the exec's budgets do that.
type resourceLimit struct{ soft, hard uint64 }

type resource struct {
	letter     byte
	name, unit string
	usual      uint64
}

var resources = [...]resource{
	{'R', "real-time non-blocking time", "microseconds, ", unlimited},
	{'c', "core file size", "blocks, ", 0},
	{'d', "data seg size", "kbytes, ", unlimited},
	{'e', "scheduling priority", "", 0},
	{'f', "file size", "blocks, ", unlimited},
	{'i', "pending signals", "", 64},
	{'l', "max locked memory", "kbytes, ", 8192},
	{'m', "max memory size", "kbytes, ", unlimited},
	{'n', "open files", "", 1024},
	{'p', "pipe size", "512 bytes, ", 8},
	{'q', "POSIX message queues", "bytes, ", 819200},
	{'r', "real-time priority", "", 0},
	{'s', "stack size", "kbytes, ", 8192},
	{'t', "cpu time", "seconds, ", unlimited},
	{'u', "max user processes", "", unlimited},
	{'v', "virtual memory", "kbytes, ", unlimited},
	{'x', "file locks", "", unlimited},
}

func (sh *shell) limitOf(r resource) resourceLimit {
	if limit, ok := sh.limits[r.letter]; ok {
		return limit
	}
	return resourceLimit{r.usual, unlimited}
}

func builtinUlimit(sh *shell, argv []string) int {
	const spec = "SHaRcdefilmnpqrstuvx"
	var given flags
	var wanted []resource
	values := map[byte]string{}
	for args := argv[1:]; len(args) > 0 || len(wanted) == 0; args = args[min(1, len(args)):] {
		more, rest, ok := sh.parseFlags(append([]string{"ulimit"}, args...), spec)
		if given, args = append(given, more...), rest; !ok {
			return statusUsage
		}
		before := len(wanted)
		for _, r := range resources {
			if more.has(r.letter) || more.has('a') || r.letter == 'f' && given.last(spec[2:]) == 0 && before == 0 {
				wanted = append(wanted, r)
			}
		}
		if len(args) > 0 && len(wanted) > before && !given.has('a') {
			values[wanted[len(wanted)-1].letter] = args[0]
		}
	}
	for _, r := range wanted {
		if value, ok := values[r.letter]; !ok {
			sh.printLimit(r, given.has('H') && !given.has('S'), len(wanted) > 1)
		} else if !sh.succeeded("ulimit", sh.setLimit(r, value, given)) {
			return 1
		}
	}
	return 0
}

func (sh *shell) printLimit(r resource, hard, labelled bool) {
	value := sh.limitOf(r).soft
	if hard {
		value = sh.limitOf(r).hard
	}
	text := strings.Replace(strconv.FormatUint(value, 10), strconv.FormatUint(unlimited, 10), "unlimited", 1)
	if labelled {
		text = fmt.Sprintf("%-20s %20s%s", r.name, fmt.Sprintf("(%s-%c) ", r.unit, r.letter), text)
	}
	sh.print("ulimit", text+"\n")
}

func (sh *shell) setLimit(r resource, text string, given flags) error {
	old := sh.limitOf(r)
	value, named := map[string]uint64{"unlimited": unlimited, "hard": old.hard, "soft": old.soft}[text]
	if !named {
		var err error
		if value, err = strconv.ParseUint(text, 10, 54); err != nil {
			return fmt.Errorf("%s: invalid number", text)
		}
	}
	limit := old
	if given.has('S') || !given.has('H') {
		limit.soft = value
	}
	if given.has('H') || !given.has('S') {
		limit.hard = value
	}
	switch {
	case limit.soft > limit.hard:
		return fmt.Errorf("%s: cannot modify limit: Invalid argument", r.name)
	case limit.hard > old.hard:
		return fmt.Errorf("%s: cannot modify limit: Operation not permitted", r.name)
	}
	limits := map[byte]resourceLimit{}
	maps.Copy(limits, sh.limits)
	limits[r.letter], sh.limits = limit, limits
	return nil
}

func builtinTimes(sh *shell, _ []string) int {
	return sh.print("times", "0m0.000s 0m0.000s\n0m0.000s 0m0.000s\n")
}
