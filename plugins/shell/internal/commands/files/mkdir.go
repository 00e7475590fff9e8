package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var mkdir = command.Command{Name: "mkdir", Summary: "make directories", Usage: "[OPTION]... DIRECTORY...", Run: runMkdir}

type directoryMaker struct {
	call    *command.Call
	parents bool
	// announcement, if set, is printed with the name of each new directory.
	announcement string
}

func runMkdir(_ context.Context, call *command.Call) error {
	m := directoryMaker{call: call}
	mode := 0o777 &^ call.Umask()
	flags := call.Flags()
	flags.Func("-m --mode=MODE", "give them this mode, whatever the umask", func(text string) error {
		change, err := parseMode(text)
		mode = change.Apply(0o777, true, call.Umask()).Mode()
		return err
	})
	flags.Bool(&m.parents, "-p --parents", "make missing parents too, and accept directories that exist")
	flags.On("-v --verbose", "name each one", func() { m.announcement = "created directory" })
	names, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	return forEach(call, names, func(name string) error { return m.make(name, mode) })
}

func (m directoryMaker) make(name string, mode fs.FileMode) error {
	files := m.call.Files()
	err := files.Mkdir(name, mode)
	if parent, _ := walk.Split(name); m.parents && parent != name && strings.Contains(name, "/") {
		switch info, statErr := files.Stat(parent); {
		case err == nil:
		case statErr != nil:
			if err := m.make(parent, 0o777&^m.call.Umask()|0o300); err != nil {
				return err
			}
			err = files.Mkdir(name, mode)
		case !info.IsDir():
			name = parent
		}
	}
	if err == nil && mode&fs.ModeSticky != 0 {
		err = files.Chmod(name, mode)
	}
	if err == nil && m.announcement != "" {
		fmt.Fprintf(m.call.Stdout, "%s: %s %s\n", m.call.Name, m.announcement, quote.Always(name))
	}
	if err == nil || m.parents && !errors.Is(err, syscall.ENOTDIR) && isDir(m.call, name) {
		return nil
	}
	return fmt.Errorf("cannot create directory %s: %s", quote.Curly(name), command.Reason(err))
}

func isDir(call *command.Call, name string) bool {
	info, err := call.Stat(name)
	return err == nil && info.IsDir()
}
