package search

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

var xargs = command.Command{
	Name: "xargs", Summary: "run a command with arguments from standard input",
	Usage: "[OPTION]... [COMMAND [ARG]...]", Run: runXargs,
}

const (
	// maxCommandBytes is the size of a command line that xargs and find -exec build.
	maxCommandBytes = 128 << 10
	maxParallel     = 64
)

type xargsOptions struct {
	delimiter                    int
	source, endWord, placeholder string
	maxArgs, maxLines, maxBytes  int
	parallel                     int
	skipEmpty, trace             bool
}

func (o *xargsOptions) declare(flags *command.Flags) {
	// Of -n, -L and -I, the last counts, except that -n 1 adds nothing to -I.
	positive := func(letter string, p *int) func(string) error {
		return func(value string) error {
			n, err := strconv.Atoi(cmp.Or(value, "1"))
			if err != nil || n < 1 {
				return fmt.Errorf("value %s for -%s option should be >= 1", value, letter)
			}
			if letter != "n" || n > 1 || o.placeholder == "" {
				o.maxArgs, o.maxLines, o.placeholder = math.MaxInt, math.MaxInt, ""
				*p = n
			}
			return nil
		}
	}
	replace := func(text string) error {
		o.maxArgs, o.maxLines, o.placeholder = math.MaxInt, 1, cmp.Or(text, "{}")
		return nil
	}
	flags.On("-0 --null", "arguments end in NUL, and quotes are not special", func() { o.delimiter = 0 })
	flags.Func("-d --delimiter=BYTE", "arguments end in BYTE, and quotes are not special", o.setDelimiter)
	flags.String(&o.source, "-a --arg-file=FILE", "read the arguments from FILE")
	flags.String(&o.endWord, "-E=WORD", "stop at WORD")
	flags.String(&o.endWord, "-e --eof[=WORD]", "the same as -E")
	flags.Func("-I=TEXT", "run once for each line, which replaces TEXT in the command", replace)
	flags.Func("-i --replace[=TEXT]", "the same as -I, with {} as the default", replace)
	flags.Func("-L=N", "use at most N lines for each run", positive("L", &o.maxLines))
	flags.Func("-l --max-lines[=N]", "the same as -L, with 1 as the default", positive("l", &o.maxLines))
	flags.Func("-n --max-args=N", "use at most N arguments for each run", positive("n", &o.maxArgs))
	flags.Int(&o.maxBytes, "-s --max-chars=N", "keep each command line within N bytes")
	flags.Int(&o.parallel, "-P --max-procs=N", "run up to N at once; 0 is as many as may be")
	flags.Bool(&o.skipEmpty, "-r --no-run-if-empty", "don't run at all if there are no arguments")
	flags.Bool(&o.trace, "-t --verbose", "print each command on standard error first")
}

func (o *xargsOptions) setDelimiter(value string) error {
	if escape, ok := strings.CutPrefix(value, `\`); ok && escape != "" {
		if c, size := chars.Unescape(escape); size == len(escape) {
			value = string([]byte{c})
		} else if n, err := strconv.ParseUint("0"+escape, 0, 8); err == nil {
			value = string([]byte{byte(n)})
		}
	}
	if len(value) != 1 {
		return fmt.Errorf("invalid delimiter %s: it must be one byte or an escape", quote.Curly(value))
	}
	o.delimiter = int(value[0])
	return nil
}

// launcher gathers arguments into command lines and runs them.
type launcher struct {
	xargsOptions
	ctx      context.Context
	call     *command.Call
	template []string
	streams  command.Streams

	args             []string
	room, used, rows int
	ran              bool

	slots   chan struct{}
	running sync.WaitGroup
	// mu guards the fields below, and the output streams.
	mu     sync.Mutex
	status command.Exit
}

var errEndWord = errors.New("reached the end word")

func runXargs(ctx context.Context, call *command.Call) error {
	l := &launcher{ctx: ctx, call: call, xargsOptions: xargsOptions{
		delimiter: -1, source: "-", maxArgs: math.MaxInt, maxLines: math.MaxInt, maxBytes: maxCommandBytes, parallel: 1,
	}}
	flags := call.Flags()
	flags.StopAtOperand = true
	l.declare(flags)
	var err error
	if l.template, err = flags.Parse(); err != nil {
		return err
	}
	if len(l.template) == 0 {
		l.template = []string{"echo"}
	}
	in, err := call.Open(ctx, l.source)
	if err != nil {
		//nolint:staticcheck // GNU's wording.
		return fmt.Errorf("Cannot open input file %s: %s", quote.Curly(l.source), command.Reason(err))
	}
	defer in.Close()
	l.room = l.maxBytes - len(strings.Join(l.template, " ")) - 1
	if l.source == "-" {
		l.streams.Stdin = strings.NewReader("")
	}
	if l.parallel != 1 {
		l.slots = make(chan struct{}, min(cmp.Or(l.parallel, maxParallel), maxParallel))
		l.streams.Stdout, l.streams.Stderr = lockedWriter{&l.mu, call.Streams.Stdout}, lockedWriter{&l.mu, call.Stderr}
	}
	if err = l.read(in); errors.Is(err, errEndWord) {
		err = nil
	}
	if len(l.args) > 0 || err == nil && !l.ran && !l.skipEmpty && l.placeholder == "" {
		err = cmp.Or(l.launch(), err)
	}
	l.running.Wait()
	return cmp.Or[error](err, l.status)
}

func (l *launcher) read(in io.Reader) error {
	if l.delimiter >= 0 {
		return lines.Each(in, byte(l.delimiter), func(arg []byte, _ bool) error { return l.add(arg, true) })
	}
	var word []byte
	started := false
	return lines.Each(in, '\n', func(line []byte, terminated bool) error {
		end := func(endsLine bool) error {
			if !started {
				return nil
			}
			arg := word
			word, started = word[:0], false
			if l.endWord != "" && string(arg) == l.endWord {
				return errEndWord
			}
			return l.add(arg, endsLine)
		}
		for i := 0; i < len(line); i++ {
			switch c := line[i]; {
			case c == '\\' && i+1 == len(line) && terminated:
				word, started = append(word, '\n'), true
				return nil
			case c == '\\':
				word, started, i = append(word, line[i+1:min(i+2, len(line))]...), true, i+1
			case c == '\'' || c == '"':
				length := bytes.IndexByte(line[i+1:], c)
				if length < 0 {
					return fmt.Errorf("unmatched %s quote; by default quotes are special to xargs unless you use the -0 option",
						map[byte]string{'\'': "single", '"': "double"}[c])
				}
				word, started, i = append(word, line[i+1:][:length]...), true, i+1+length
			case !chars.IsBlank(c) || started && l.placeholder != "":
				word, started = append(word, c), true
			default:
				if err := end(false); err != nil {
					return err
				}
			}
		}
		return end(true)
	})
}

func (l *launcher) add(arg []byte, endsLine bool) error {
	if i := bytes.IndexByte(arg, 0); i >= 0 {
		arg = arg[:i]
	}
	if len(arg) >= l.room {
		return errors.New("argument line too long")
	}
	if l.used+len(arg) >= l.room {
		if err := l.launch(); err != nil {
			return err
		}
	}
	l.args, l.used = append(l.args, string(arg)), l.used+len(arg)+1
	if endsLine {
		l.rows++
	}
	if len(l.args) == l.maxArgs || l.rows == l.maxLines {
		return l.launch()
	}
	return nil
}

func (l *launcher) launch() error {
	argv := slices.Concat(l.template, l.args)
	if l.placeholder != "" {
		argv = argv[:len(l.template)]
		for i := 1; i < len(argv); i++ {
			argv[i] = strings.ReplaceAll(argv[i], l.placeholder, l.args[0])
		}
	}
	l.args, l.used, l.rows, l.ran = l.args[:0], 0, 0, true
	if l.slots == nil {
		l.run(argv)
	} else {
		l.slots <- struct{}{}
		l.running.Go(func() {
			l.run(argv)
			<-l.slots
		})
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.status > statusSomeFailed {
		return l.status
	}
	return l.ctx.Err()
}

// The statuses of xargs. Any above the first ends it.
const (
	statusSomeFailed command.Exit = 123 + iota
	statusAborted
	statusSignalled
)

func (l *launcher) run(argv []string) {
	stderr := lockedWriter{&l.mu, l.call.Stderr}
	if l.trace {
		words := make([]string, len(argv))
		for i, word := range argv {
			words[i] = quote.Word(word)
		}
		fmt.Fprintln(stderr, strings.Join(words, " "))
	}
	status, err := l.call.Run(l.ctx, command.Child{Argv: argv, Streams: l.streams})
	outcome := min(command.Exit(status), 1) * statusSomeFailed
	switch {
	case err != nil:
		outcome = command.Exit(status)
		fmt.Fprintf(stderr, "xargs: %s: %s\n", argv[0], command.Reason(err))
	case status == 255:
		outcome = statusAborted
		fmt.Fprintf(stderr, "xargs: %s: exited with status 255; aborting\n", argv[0])
	case status == command.StatusBrokenPipe:
		outcome = statusSignalled
		fmt.Fprintf(stderr, "xargs: %s: terminated by signal 13\n", argv[0])
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.status = max(l.status, outcome)
}

type lockedWriter struct {
	mu *sync.Mutex
	to io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
