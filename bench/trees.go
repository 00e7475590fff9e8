package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

const treeFiles = 10_000

// copyTree copies the first files of Go's own source, of every kind.
func copyTree(to string) (size int, err error) {
	notObeyedByGit := func(name string) bool { return !strings.HasPrefix(path.Base(name), ".git") }
	err = readGoSource(treeFiles, notObeyedByGit, func(name string, content []byte) error {
		size += len(content)
		return writeWithParents(filepath.Join(to, name), content)
	})
	return size, err
}

// copyLibrary copies the first files of Go's own library twice, and adds two lines to every fiftieth the second time.
func copyLibrary(dir string) error {
	inLibrary := func(name string) bool {
		return strings.HasSuffix(name, ".go") && !strings.HasPrefix(name, "cmd/") && !strings.Contains(name, "testdata/")
	}
	copied := 0
	return readGoSource(2777, inLibrary, func(name string, text []byte) error {
		edited := text
		if copied++; copied%50 == 0 {
			edited = bytes.Replace(text, []byte("\nfunc "), []byte("\n// Edited.\nfunc "), 2)
		}
		return errors.Join(
			writeWithParents(filepath.Join(dir, "src", name), text),
			writeWithParents(filepath.Join(dir, "edited", name), edited),
		)
	})
}

// readGoSource gives use the first count files of Go's source that are wanted.
func readGoSource(count int, wanted func(name string) bool, use func(name string, content []byte) error) error {
	source, read := os.DirFS(filepath.Join(build.Default.GOROOT, "src")), 0
	err := fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || read == count {
			return cmp.Or(err, fs.SkipAll)
		}
		if entry.IsDir() || !wanted(name) {
			return nil
		}
		content, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		read++
		return use(name, content)
	})
	if err == nil && read < count {
		err = fmt.Errorf("this Go has only %d of the %d source files needed", read, count)
	}
	return err
}

func writeWithParents(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o644)
}
