package mirror

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// stagedMode is that of a folder while it is being filled.
const stagedMode = fs.ModeDir | 0o700

// journal changes files in ways that it can take back.
type journal struct{ steps []func() error }

func (j *journal) did(undo func() error) { j.steps = append(j.steps, undo) }

func (j *journal) undo() (err error) {
	for _, step := range slices.Backward(j.steps) {
		err = errors.Join(err, step())
	}
	return err
}

func (j *journal) move(from *confined.FS, oldName string, to *confined.FS, newName string) error {
	err := to.RenameFrom(from, oldName, newName)
	if err == nil {
		j.did(func() error { return from.RenameFrom(to, newName, oldName) })
	}
	return err
}

func (j *journal) chmod(files *confined.FS, name string, from, to fs.FileMode) error {
	if from == to {
		return nil
	}
	err := files.Chmod(name, to)
	if err == nil {
		j.did(func() error { return files.Chmod(name, from) })
	}
	return err
}

func (j *journal) setTime(files *confined.FS, name string, from, to time.Time) error {
	err := files.Lchtimes(name, time.Time{}, to)
	if err == nil {
		j.did(func() error { return files.Lchtimes(name, time.Time{}, from) })
	}
	return err
}

// copyFile writes over a file's content, or makes the file.
func copyFile(from *confined.FS, oldName string, to *confined.FS, newName string) error {
	in, err := from.Open(oldName)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := to.OpenFile(newName, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
