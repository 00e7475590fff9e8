package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/bulkhead-run/bulkhead/sdk/sandbox/kit"
)

// install fills a folder that will be mounted at [kit.Dir]. It may be run again on the same one.
func install(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	if err := kit.Write(dir); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "bin", "bulkhead-agent"), program, 0o755); err != nil {
		return err
	}
	if err := os.Symlink("bulkhead-agent", filepath.Join(dir, "bin", "tool")); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}
