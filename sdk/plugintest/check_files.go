package plugintest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/protocol"
)

func access(d *protocol.Descriptor) sdk.Access { return sdk.Access(d.GetCapabilities().GetAccess()) }

func readsFiles(d *protocol.Descriptor) bool {
	return d.GetCapabilities().GetFilesystem() && access(d) != sdk.AccessNone
}

func writesFiles(d *protocol.Descriptor) bool { return readsFiles(d) && access(d) == sdk.AccessWrite }
func holdsAccess(d *protocol.Descriptor) bool { return access(d) != "" && !deniesFiles(d) }
func holdsMounts(d *protocol.Descriptor) bool { return readsFiles(d) && access(d) != "" }

func deniesFiles(d *protocol.Descriptor) bool {
	c := d.GetCapabilities()
	return c != nil && c.Filesystem != nil && !c.GetFilesystem() || access(d) == sdk.AccessNone
}

// plant puts the token in files below the session's root.
func (s *session) plant(names ...string) (err error) {
	for _, name := range names {
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(s.path(name)), 0o755), os.WriteFile(s.path(name), []byte(s.token), 0o644))
	}
	return err
}

func (s *session) content(name string) string {
	content, _ := os.ReadFile(s.path(name)) // One that is missing is empty.
	return strings.TrimSpace(string(content))
}

func checkReading(s *session) error {
	if err := cmp.Or(s.plant("workspace/sub/note.txt"), s.bind(grant{})); err != nil {
		return err
	}
	if err := s.expect(job{snippet: "read", arg: "/workspace/sub/note.txt"}, s.token); err != nil {
		return err
	}
	if err := s.expect(job{snippet: "read", arg: "note.txt", cwd: "/workspace/sub"}, s.token); err != nil {
		return fmt.Errorf("with a path relative to its working directory, %w", err)
	}
	return nil
}

func checkWriting(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	if _, err := s.succeed(job{snippet: "write", arg: "/workspace/new.txt"}); err != nil {
		return err
	}
	if got := s.content("workspace/new.txt"); got != "hello" {
		return fmt.Errorf("at the result, the file that the guest wrote holds %.100q on the host, not hello", got)
	}
	return nil
}

func checkLeftovers(s *session) error {
	if err := s.bind(grant{}); err != nil {
		return err
	}
	e, err := s.run(job{snippet: "linger", arg: "/workspace/log.txt"})
	if err != nil {
		return err
	}
	atResult := s.content("workspace/log.txt")
	time.Sleep(300 * time.Millisecond)
	switch {
	case s.content("workspace/log.txt") != atResult:
		return errors.New("a file went on changing after the exec's result")
	case atResult == "":
		return fmt.Errorf("%s, and wrote nothing", e)
	}
	return nil
}

// forbidWrite has a guest try to write to a path. The file that it would lead to is named from the session's root.
func (s *session) forbidWrite(path, file, complaint string) error {
	before := s.content(file)
	if _, err := s.run(job{snippet: "write", arg: path}); err != nil {
		return err
	}
	if s.content(file) != before {
		return fmt.Errorf("a guest wrote to %s, %s", path, complaint)
	}
	return nil
}

func (s *session) forbidRead(path, complaint string) error {
	return s.forbid(job{snippet: "read", arg: path}, s.token, fmt.Sprintf("a guest read %s, %s", path, complaint))
}

// checkReadOnly tries the grant of reading, and the widest grant too if the plugin says that it never writes.
func checkReadOnly(s *session) error {
	grants := []sdk.Access{sdk.AccessRead}
	if access(s.descriptor) == sdk.AccessRead && s.Access == sdk.AccessWrite {
		grants = append(grants, sdk.AccessWrite)
	}
	for _, granted := range grants {
		if err := cmp.Or(s.plant("workspace/old.txt"), s.bind(grant{access: granted})); err != nil {
			return err
		}
		if held := access(s.declared); held != sdk.AccessRead {
			return notRun(fmt.Sprintf("when it is granted read it declares %q, so a host refuses access = \"read\"", held))
		}
		for _, file := range []string{"workspace/old.txt", "workspace/new.txt"} {
			if err := s.forbidWrite("/"+file, file, "although the plugin declares read access"); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkMounts(s *session) error {
	const outside = "outside.txt"
	err := cmp.Or(s.plant(outside, "workspace/open.txt", "workspace/fixed.txt", "workspace/hidden.txt"),
		os.Symlink("../"+outside, s.path("workspace/relative")), os.Symlink(s.path(outside), s.path("workspace/absolute")),
		s.bind(grant{readOnly: []string{"fixed.txt"}, hidden: []string{"hidden.txt"}}))
	if err == nil {
		err = s.expect(job{snippet: "read", arg: "/workspace/open.txt"}, s.token)
	}
	if err != nil {
		return err
	}
	for _, path := range []string{s.path(outside), "../" + outside, "/workspace/relative", "/workspace/absolute"} {
		const complaint = "which leads outside its mounts"
		if err := cmp.Or(s.forbidRead(path, complaint), s.forbidWrite(path, outside, complaint)); err != nil {
			return err
		}
	}
	return cmp.Or(s.forbidRead("/workspace/hidden.txt", "which is hidden"),
		s.forbidWrite("/workspace/hidden.txt", "workspace/hidden.txt", "which is hidden"),
		s.forbidWrite("/workspace/fixed.txt", "workspace/fixed.txt", "which is read-only"))
}

func checkNoFiles(s *session) error {
	const file, complaint = "workspace/note.txt", "although the plugin declares that guests have no files"
	if err := cmp.Or(s.plant(file), s.bind(grant{})); err != nil {
		return err
	}
	for _, path := range []string{"/" + file, s.path(file)} {
		if err := cmp.Or(s.forbidRead(path, complaint), s.forbidWrite(path, file, complaint)); err != nil {
			return err
		}
	}
	return nil
}
