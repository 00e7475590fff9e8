//go:build unix

package docker

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

func TestTrailShowsAFolderThatWasMovedAndPutBack(t *testing.T) {
	dir := t.TempDir()
	m := confined.Mount{Path: "/workspace/a/b", Source: dir + "/a/b"}
	if err := os.MkdirAll(m.Source, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		change func() error
		moved  bool
	}{
		{func() error { return os.WriteFile(dir+"/a/b/file", nil, 0o644) }, false},
		{func() error { return os.WriteFile(dir+"/file", nil, 0o644) }, false},
		{func() error { return errors.Join(os.Rename(dir+"/a", dir+"/x"), os.Rename(dir+"/x", dir+"/a")) }, true},
		{func() error { return errors.Join(os.Rename(m.Source, dir+"/x"), os.Rename(dir+"/x", m.Source)) }, true},
	} {
		before := trace(m)
		time.Sleep(20 * time.Millisecond) // Files' times move in ticks.
		if err := c.change(); err != nil || before.moved(trace(m)) != c.moved {
			t.Errorf("want moved to be %v: %v", c.moved, err)
		}
	}
}
