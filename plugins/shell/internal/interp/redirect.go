package interp

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/stream"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/syntax"
)

// redirections holds the files that redirections have displaced.
type redirections []displaced

type displaced struct {
	fd   int
	file *stream.File
}

// keep makes the redirections last.
func (r *redirections) keep() {
	for _, d := range *r {
		d.file.Release()
	}
	*r = nil
}

func (sh *shell) restore(undo *redirections) {
	for _, d := range slices.Backward(*undo) {
		sh.fds.Set(d.fd, d.file)
	}
}

// redirect applies redirections in order, and reports the first that fails.
func (sh *shell) redirect(redirects []*syntax.Redirect, undo *redirections) bool {
	for _, r := range redirects {
		if err := sh.redirectOne(r, undo); err != nil {
			sh.errorf("%v", err)
			return false
		}
	}
	return true
}

func (sh *shell) redirectOne(r *syntax.Redirect, undo *redirections) error {
	switch {
	case r.Body != nil:
		return sh.install(r, stream.Text(sh.expandString(r.Body)), undo)
	case r.Op == "<<<":
		return sh.install(r, stream.Text(sh.expandString(r.Word)+"\n"), undo)
	}
	words := sh.expandWords([]*syntax.Word{r.Word})
	if len(words) != 1 {
		return fmt.Errorf("%s: ambiguous redirect", r.Word.Raw)
	}
	target, both := words[0], r.Op[0] == '&'
	if r.Op == ">&" || r.Op == "<&" {
		if strings.Trim(strings.TrimSuffix(target, "-"), "0123456789") == "" {
			return sh.duplicate(r, target, undo)
		}
		if both = r.Op == ">&" && (r.FD == -1 || r.FD == 1) && r.Variable == ""; !both {
			return fmt.Errorf("%s: ambiguous redirect", target)
		}
	}
	file, err := sh.openTarget(r.Op, target)
	if err != nil {
		return fmt.Errorf("%s: %s", target, reason(err))
	}
	if both {
		*undo = append(*undo, displaced{2, sh.fds.Swap(2, file.Share())})
	}
	return sh.install(r, file, undo)
}

func (sh *shell) openTarget(op, name string) (*stream.File, error) {
	s, flag := sh.system(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC
	switch op {
	case "<":
		flag = os.O_RDONLY
	case "<>":
		flag = os.O_RDWR | os.O_CREATE
	case ">>", "&>>":
		flag = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	case ">", "&>", ">&":
		if !sh.option(optNoclobber) {
			break
		}
		if info, err := s.Stat(name); err != nil {
			flag |= os.O_EXCL
		} else if info.Mode().IsRegular() {
			return nil, errors.New("cannot overwrite existing file")
		}
	}
	return s.open(name, flag, 0o666)
}

// duplicate handles n>&m, n>&m- and n>&-.
func (sh *shell) duplicate(r *syntax.Redirect, target string, undo *redirections) error {
	if target == "-" {
		return sh.install(r, nil, undo)
	}
	number, moves := strings.CutSuffix(target, "-")
	from, err := strconv.Atoi(number)
	file := sh.fds.Get(from)
	switch {
	case err == nil && from == descriptorOf(r) && r.Variable == "":
		return nil
	case err != nil || file == nil:
		return fmt.Errorf("%s: %s", strings.TrimSuffix(r.Word.Raw, "-"), reason(syscall.EBADF))
	}
	// Bash opens the source of a move again afterwards only if the descriptor that it replaced was open.
	if file.Share(); moves && sh.fds.Get(descriptorOf(r)) != nil {
		*undo = append(*undo, displaced{from, sh.fds.Swap(from, nil)})
	} else if moves {
		sh.fds.Set(from, nil)
	}
	return sh.install(r, file, undo)
}

func descriptorOf(r *syntax.Redirect) int {
	switch {
	case r.FD >= 0:
		return r.FD
	case r.Op[0] == '<':
		return 0
	}
	return 1
}

// install takes over file, which is nil to close the descriptor.
func (sh *shell) install(r *syntax.Redirect, file *stream.File, undo *redirections) error {
	fd := descriptorOf(r)
	switch {
	case r.Variable != "":
		return sh.installNamed(r.Variable, file)
	case fd >= stream.MaxDescriptor:
		file.Release()
		return fmt.Errorf("%d: %s", fd, reason(syscall.EBADF))
	}
	*undo = append(*undo, displaced{fd, sh.fds.Swap(fd, file)})
	return nil
}

// installNamed handles {name}>file, which outlasts its command.
func (sh *shell) installNamed(name string, file *stream.File) error {
	if file == nil {
		value, _ := sh.valueOfText(name)
		fd, err := strconv.Atoi(value)
		if err != nil {
			return fmt.Errorf("%s: ambiguous redirect", name)
		}
		sh.fds.Set(fd, nil)
		return nil
	}
	fd := sh.fds.Free(10, 1)
	if fd < 0 || !sh.setText("", name, strconv.Itoa(fd)) {
		file.Release()
		return fmt.Errorf("%s: cannot assign fd to variable", name)
	}
	sh.fds.Set(fd, file)
	return nil
}
