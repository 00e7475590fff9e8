package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var mktemp = command.Command{
	Name: "mktemp", Summary: "make a temporary file or directory, and print its name",
	Usage: "[OPTION]... [TEMPLATE]", Run: runMktemp,
}

func runMktemp(_ context.Context, call *command.Call) error {
	var directory, dryRun, quiet, inTemp bool
	var dir, suffix string
	setDir := func(value string) error {
		dir, inTemp = value, true
		return nil
	}
	flags := call.Flags()
	flags.Bool(&directory, "-d --directory", "make a directory")
	flags.Bool(&dryRun, "-u --dry-run", "only print a name")
	flags.Bool(&quiet, "-q --quiet", "don't report a failure")
	flags.String(&suffix, "--suffix=SUFFIX", "end the name in SUFFIX")
	flags.Func("-p=DIR", "put it in DIR", setDir)
	flags.Func("--tmpdir[=DIR]", "put it in DIR, or else in $TMPDIR or /tmp", setDir)
	flags.Bool(&inTemp, "-t", "the same as --tmpdir")
	flags.Notes = "The last run of X in TEMPLATE, which must be at least three long, becomes random."
	operands, err := flags.Parse()
	if err != nil {
		return err
	}
	if len(operands) > 1 {
		return call.UsageErrorf("too many templates")
	}
	template := append(operands, "tmp.XXXXXXXXXX")[0]
	end := strings.LastIndexByte(template, 'X') + 1
	prefix, suffix := strings.TrimRight(template[:end], "X"), template[end:]+suffix
	count := end - len(prefix)
	if count < 3 || strings.Contains(suffix, "/") {
		return fmt.Errorf("too few X's in template %s", quote.Curly(template))
	}
	if inTemp && path.IsAbs(template) {
		return fmt.Errorf("invalid template, %s; with --tmpdir, it may not be absolute", quote.Curly(template))
	}
	if inTemp || len(operands) == 0 {
		prefix = walk.Join(cmp.Or(dir, call.Getenv("TMPDIR"), "/tmp"), prefix)
	}
	for range 1000 {
		name := prefix + randomLetters(count) + suffix
		if err = createTemporary(call, name, directory, dryRun); err == nil {
			call.Stdout.WriteString(name + "\n")
			return nil
		}
		if !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	if quiet {
		return command.Exit(1)
	}
	kind := "file"
	if directory {
		kind = "directory"
	}
	return fmt.Errorf("failed to create %s via template %s: %s",
		kind, quote.Curly(prefix+strings.Repeat("X", count)+suffix), command.Reason(err))
}

func randomLetters(n int) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	text := make([]byte, n)
	for i := range text {
		text[i] = letters[rand.IntN(len(letters))]
	}
	return string(text)
}

func createTemporary(call *command.Call, name string, directory, dryRun bool) error {
	switch {
	case dryRun:
		if _, err := call.Files().Lstat(name); err == nil {
			return fs.ErrExist
		}
		return nil
	case directory:
		return call.Files().Mkdir(name, 0o700&^call.Umask())
	}
	file, err := call.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
