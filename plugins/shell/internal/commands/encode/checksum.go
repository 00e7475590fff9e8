package encode

import (
	"context"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
)

type summer struct {
	ctx  context.Context
	call *command.Call
	tag  string
	hash hash.Hash

	check, binary, tagged, zero                bool
	quiet, silent, strict, warn, ignoreMissing bool
}

func checksum(name, tag string, newHash func() hash.Hash) command.Command {
	return command.Command{
		Name: name, Summary: "print or check " + tag + " sums", Usage: filesUsage,
		Run: func(ctx context.Context, call *command.Call) error {
			return (&summer{ctx: ctx, call: call, tag: tag, hash: newHash()}).run()
		},
	}
}

func (s *summer) run() error {
	flags := s.call.Flags()
	flags.Bool(&s.binary, "-b --binary", "put * before each name")
	flags.On("-t --text", "put a space there (default)", func() { s.binary = false })
	flags.Bool(&s.tagged, "--tag", "print lines such as "+s.tag+" (NAME) = SUM")
	flags.Bool(&s.zero, "-z --zero", "end each line in NUL, and escape nothing in names")
	flags.Bool(&s.check, "-c --check", "the files are lists of sums to check")
	flags.Bool(&s.ignoreMissing, "--ignore-missing", "with -c, pass over files that are missing")
	flags.Bool(&s.quiet, "--quiet", "with -c, don't print OK")
	flags.Bool(&s.silent, "--status", "with -c, print nothing")
	flags.Bool(&s.strict, "--strict", "with -c, fail on a line that is not a sum")
	flags.Bool(&s.warn, "-w --warn", "with -c, report each such line")
	names, err := flags.Parse()
	if err != nil {
		return err
	}
	if !s.check {
		return s.call.EachInput(s.ctx, names, s.print)
	}
	var status command.Exit
	err = s.call.EachInput(s.ctx, names, func(list *command.Input) error {
		ok, err := s.verify(list)
		if !ok {
			status = 1
		}
		return err
	})
	if err != nil || status == 0 {
		return err
	}
	return status
}

func (s *summer) sum(in io.Reader) (string, error) {
	s.hash.Reset()
	err := lines.Copy(s.hash, in)
	return hex.EncodeToString(s.hash.Sum(nil)), err
}

func (s *summer) print(in *command.Input) error {
	sum, err := s.sum(in)
	if err != nil {
		return err
	}
	name, lead, ending := in.Name, "", "\n"
	if s.zero {
		ending = "\x00"
	} else if strings.ContainsAny(name, "\\\n\r") {
		name, lead = strings.NewReplacer(`\`, `\\`, "\n", `\n`, "\r", `\r`).Replace(name), `\`
	}
	switch {
	case s.tagged:
		s.call.Stdout.WriteString(lead + s.tag + " (" + name + ") = " + sum + ending)
	case s.binary:
		s.call.Stdout.WriteString(lead + sum + " *" + name + ending)
	default:
		s.call.Stdout.WriteString(lead + sum + "  " + name + ending)
	}
	return nil
}

func (s *summer) parse(line string) (sum, name string, ok bool) {
	line, escaped := strings.CutPrefix(strings.TrimLeft(line, " \t"), `\`)
	if rest, tagged := strings.CutPrefix(line, s.tag+" ("); tagged {
		if i := strings.LastIndex(rest, ") = "); i >= 0 {
			name, sum = rest[:i], rest[i+len(") = "):]
		}
	} else if sum, name, _ = strings.Cut(line, " "); strings.IndexAny(name, " *") == 0 {
		name = name[1:]
	}
	if escaped {
		name = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "\r").Replace(name)
	}
	digest, err := hex.DecodeString(sum)
	return sum, name, err == nil && len(digest) == s.hash.Size() && name != ""
}

func (s *summer) verify(list *command.Input) (ok bool, err error) {
	var number, malformed, listed, unreadable, wrong, right int
	label := quote.IfNeeded(list.Name)
	if list.Name == "-" {
		label = "'standard input'"
	}
	err = lines.Each(list, '\n', func(line []byte, _ bool) error {
		want, name, ok := s.parse(strings.TrimSuffix(string(line), "\r"))
		number++
		switch {
		case len(line) == 0 || line[0] == '#':
			return nil
		case !ok:
			malformed++
			if s.warn {
				s.call.Warnf("%s: %d: improperly formatted %s checksum line", label, number, s.tag)
			}
			return nil
		}
		listed++
		switch got, err := s.sumOf(name); {
		case s.ignoreMissing && errors.Is(err, fs.ErrNotExist):
		case err != nil:
			unreadable++
			s.call.Warnf("%s: %s", quote.IfNeeded(name), command.Reason(err))
			s.say(name, "FAILED open or read")
		case !strings.EqualFold(got, want):
			wrong++
			s.say(name, "FAILED")
		default:
			right++
			if !s.quiet {
				s.say(name, "OK")
			}
		}
		return s.call.Stopped(s.ctx)
	})
	if listed == 0 && err == nil {
		s.call.Warnf("%s: no properly formatted checksum lines found", label)
		return false, nil
	}
	s.warnOf(malformed, "line is", "lines are", "improperly formatted")
	s.warnOf(unreadable, "listed file", "listed files", "could not be read")
	s.warnOf(wrong, "computed checksum", "computed checksums", "did NOT match")
	if s.ignoreMissing && right+wrong == 0 && !s.silent {
		s.call.Warnf("%s: no file was verified", label)
	}
	return right > 0 && unreadable+wrong == 0 && (!s.strict || malformed == 0), err
}

func (s *summer) sumOf(name string) (string, error) {
	in, err := s.call.Open(s.ctx, name)
	if err != nil {
		return "", err
	}
	defer in.Close()
	return s.sum(in)
}

func (s *summer) say(name, verdict string) {
	if !s.silent {
		s.call.Stdout.WriteString(name + ": " + verdict + "\n")
	}
}

func (s *summer) warnOf(n int, one, many, problem string) {
	if n == 1 {
		many = one
	}
	if n > 0 && !s.silent {
		s.call.Warnf("WARNING: %d %s %s", n, many, problem)
	}
}
