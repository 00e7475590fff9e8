package search

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

func (f *finder) action(name string) test {
	if name == "-prune" {
		f.mayPrune = true
		return func(*walk.Entry) bool {
			f.pruned = true
			return true
		}
	}
	if name == "-quit" {
		return func(*walk.Entry) bool {
			f.err = cmp.Or(f.err, errQuit)
			return true
		}
	}
	var file string
	kind := name
	if slices.Contains([]string{"-fprint", "-fprint0", "-fprintf", "-fls"}, name) {
		file, kind = f.operand(name), "-"+name[2:]
	}
	var t test
	switch kind {
	case "-print":
		t = f.printer(file, "\n")
	case "-print0":
		t = f.printer(file, "\x00")
	case "-printf":
		t = f.formatter(file, f.operand(name))
	case "-ls":
		t = f.lister(file)
	case "-delete":
		t, f.childrenFirst, f.deletes, f.changes = f.remove, true, true, true
	case "-exec", "-execdir":
		t, f.changes = f.executor(name), true
	}
	f.hasActed = f.hasActed || t != nil
	return t
}

// output returns the writer for a file that an action names, or for standard output.
func (f *finder) output(name string) *bufio.Writer {
	if name == "" || name == "/dev/stdout" {
		return f.call.Stdout
	}
	if out := f.outputs[name]; out != nil {
		return out
	}
	file, err := f.call.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o666)
	if err != nil {
		f.fail("%s: %s", quote.Curly(name), command.Reason(err))
		return nil
	}
	out := bufio.NewWriter(file)
	f.outputs[name] = out
	f.finishers = append(f.finishers, func() {
		if err := cmp.Or(out.Flush(), file.Close()); err != nil {
			f.call.Failf("%s: %s", quote.Curly(name), command.Reason(err))
		}
	})
	return out
}

func (f *finder) printer(file, ending string) test {
	out := f.output(file)
	return func(e *walk.Entry) bool {
		out.WriteString(e.Path)
		out.WriteString(ending)
		return true
	}
}

func (f *finder) remove(e *walk.Entry) bool {
	if e.Path == "." {
		return true
	}
	files := f.call.Files()
	remove := files.Unlink
	if info, err := files.Lstat(e.Path); err == nil && info.IsDir() {
		remove = files.Rmdir
	}
	err := remove(e.Path)
	if err != nil {
		f.call.Failf("cannot delete %s: %s", quote.Curly(e.Path), command.Reason(err))
	}
	return err == nil
}

func (f *finder) executor(name string) test {
	end := 0
	for end < len(f.args) && f.args[end] != ";" && (f.args[end] != "+" || end == 0 || f.args[end-1] != "{}") {
		end++
	}
	if end == len(f.args) || end == 0 {
		return f.fail("missing argument to `%s'", name)
	}
	template, batched := f.args[:end], f.args[end] == "+"
	f.args = f.args[end+1:]
	place := func(e *walk.Entry) (dir, path string) {
		if name == "-exec" {
			return "", e.Path
		}
		dir, base := walk.Split(e.Path)
		return f.call.Files().Abs(dir), "./" + base
	}
	if batched {
		return f.batcher(template[:end-1], place)
	}
	return func(e *walk.Entry) bool {
		dir, path := place(e)
		argv := make([]string, len(template))
		for i, word := range template {
			argv[i] = strings.ReplaceAll(word, "{}", path)
		}
		return f.run(argv, dir)
	}
}

func (f *finder) batcher(template []string, place func(*walk.Entry) (dir, path string)) test {
	if slices.ContainsFunc(template, func(word string) bool { return strings.Contains(word, "{}") }) {
		return f.fail("Only one instance of {} is supported with -exec ... +")
	}
	var paths []string
	var pendingDir string
	used := 0
	flush := func() {
		if len(paths) > 0 && f.ctx.Err() == nil && !f.run(slices.Concat(template, paths), pendingDir) {
			f.someRunFailed = true
		}
		paths, used = paths[:0], 0
	}
	f.finishers = append(f.finishers, flush)
	return func(e *walk.Entry) bool {
		dir, path := place(e)
		if dir != pendingDir || used+len(path) >= maxCommandBytes {
			flush()
		}
		paths, pendingDir, used = append(paths, path), dir, used+len(path)+1
		return true
	}
}

func (f *finder) run(argv []string, dir string) bool {
	if f.call.Stdout.Flush() != nil {
		return false
	}
	status, err := f.call.Run(f.ctx, command.Child{Argv: argv, Dir: dir})
	if err != nil {
		f.call.Warnf("%s: %s", quote.Curly(argv[0]), command.Reason(err))
	} else if status == command.StatusBrokenPipe {
		fmt.Fprintf(f.call.Stderr, "find: %s terminated by signal 13\n", quote.Curly(argv[0]))
	}
	return status == 0
}
