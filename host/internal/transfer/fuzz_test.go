//go:build linux || darwin

package transfer

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// FuzzArchive starts from an archive in each format.
func FuzzArchive(f *testing.F) {
	for _, format := range []Format{Tar, TarGz, Zip} {
		var archive bytes.Buffer
		if err := ToArchive(f.Context(), fromBytes(tarOf("d/|d/f|d/up>..|e/l>../d/f|é")), format, &archive); err != nil {
			f.Fatal(err)
		}
		f.Add(archive.Bytes())
		f.Add(archive.Bytes()[:archive.Len()/2])
	}
	f.Fuzz(checkUnpacking)
}

// FuzzEntries varies the names and links in a sound tar, which checksums keep FuzzArchive from doing.
func FuzzEntries(f *testing.F) {
	for _, entries := range []string{
		"a|b=a|a", "../a", "/a", "l>/workspace/d|d/f", "l>..", "l>.|l/f", "d/l>..|m>d/l/..", "d/l>..|h=d/l", "a=a", "a|a=a",
		"d/|d", "d/f|d>e", "f|f/g", "./|.", "h=missing", strings.Repeat("n", 256), strings.Repeat("d/", 2100) + "f",
		"l|l>l", "l>" + strings.Repeat("t", 5000),
	} {
		f.Add(entries)
	}
	f.Fuzz(func(t *testing.T, entries string) { checkUnpacking(t, tarOf(entries)) })
}

func TestAFileThatTarWasGivenTwiceComesOnce(t *testing.T) {
	files, err := unpack(t, tarOf("a|a=a"))
	if found := survey(t, files); err != nil || len(found) != 1 || found["a"] != "-rwxr-xr-x  a" {
		t.Errorf("got %q, %v", found, err)
	}
}

// tarOf takes entries with bars between: a file, "folder/", "link>target" or "hardlink=target". It leaves out those that tar can't hold.
func tarOf(entries string) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for entry := range strings.SplitSeq(entries, "|") {
		header := &tar.Header{Name: entry, Mode: 0o755}
		if name, target, ok := strings.Cut(entry, ">"); ok {
			header.Typeflag, header.Name, header.Linkname = tar.TypeSymlink, name, target
		} else if name, target, ok := strings.Cut(entry, "="); ok {
			header.Typeflag, header.Name, header.Linkname = tar.TypeLink, name, target
		} else if !strings.HasSuffix(entry, "/") {
			header.Size = int64(len(entry))
		}
		if w.WriteHeader(header) == nil {
			_, _ = io.WriteString(w, entry[:header.Size])
		}
	}
	_ = w.Close()
	return archive.Bytes()
}

func fromBytes(archive []byte) Source {
	return FromArchive(bytes.NewReader(archive), nil, func(io.Reader) (*io.SectionReader, error) {
		return io.NewSectionReader(bytes.NewReader(archive), 0, int64(len(archive))), nil
	}).Contained()
}

// checkUnpacking holds that an archive is refused as the caller's mistake, or else unpacks to a tree that no link leads out of,
// and that survives a round trip.
func checkUnpacking(t *testing.T, archive []byte) {
	t.Helper()
	files, err := unpack(t, archive)
	if err != nil {
		if refusal, ok := errors.AsType[*sdk.Refusal](err); !errors.Is(err, syscall.ENOSPC) && (!ok || refusal.Code != sdk.CodeInvalidRequest) {
			t.Fatalf("the error does not blame the archive: %.300v", err)
		}
		return
	}
	var packed bytes.Buffer
	if err := ToArchive(t.Context(), FromFolder(&tree.View{Files: files}), Tar, &packed); err != nil {
		t.Fatal(err)
	}
	again, err := unpack(t, packed.Bytes())
	if errors.Is(err, syscall.ENOSPC) {
		return // Hard links have become copies.
	}
	if first, second := survey(t, files), survey(t, again); err != nil || !maps.Equal(first, second) {
		t.Fatalf("%.500q came back as %.500q, %v", first, second, err)
	}
}

// unpack uses a folder inside the mount, so that the confined file system does not hide a way out.
func unpack(t *testing.T, archive []byte) (*confined.FS, error) {
	t.Helper()
	outer := t.TempDir()
	if err := os.Mkdir(filepath.Join(outer, "in"), 0o700); err != nil {
		t.Fatal(err)
	}
	mounted, err := confined.Open([]confined.Mount{{Path: "/out", Source: outer, Writable: true}})
	if err != nil {
		t.Fatal(err)
	}
	files := mounted.Session(2<<20, func() {}).At("/out/in")
	t.Cleanup(func() {
		_ = files.RemoveAll("/out/in") // Unlike TempDir, it can open up a folder that is shut.
		files.Close()
		mounted.Close()
	})
	err = ToFolder(t.Context(), fromBytes(archive), files)
	if beside, _ := os.ReadDir(outer); len(beside) != 1 {
		t.Fatalf("the folder's parent holds %v", beside)
	}
	return files, err
}

func survey(t *testing.T, files *confined.FS) map[string]string {
	t.Helper()
	found := map[string]string{}
	err := FromFolder(&tree.View{Files: files})(t.Context(), func(e *Entry) (err error) {
		defer e.close()
		var content []byte
		if e.Content != nil {
			content, err = io.ReadAll(e.Content)
		}
		if end, err := files.Realpath(e.Name); err == nil && !strings.HasPrefix(end+"/", "/out/in/") {
			t.Errorf("%q leads to %s", e.Name, end)
		}
		if e.Mode&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
			t.Errorf("%q has the mode %s", e.Name, e.Mode)
		}
		found[e.Name] = fmt.Sprintf("%s %s %s", e.Mode, e.Target, content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}
