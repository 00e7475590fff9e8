// These tests only run buf, so the race detector has nothing to find in them.

//go:build !race

package protocol_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// accepted is the protocol that plugins may rely on, compiled. Being a file, it needs no history or remote.
const accepted = "testdata/accepted.binpb"

var accept = flag.Bool("accept", false, "if backend.proto breaks nothing, hold what it adds from now on")

// buf returns what the program objects to, if anything.
func buf(t *testing.T, args ...string) (objection string) {
	t.Helper()
	const objects = 100
	cmd := exec.CommandContext(t.Context(), testenv.NeedProgram(t, "buf"), args...)
	cmd.Env = append(os.Environ(), "BUF_CACHE_DIR="+t.TempDir())
	output, err := cmd.CombinedOutput()
	if err == nil {
		return ""
	}
	if cmd.ProcessState.ExitCode() != objects {
		t.Fatalf("buf %q: %v: %s", args, err, output)
	}
	return string(output)
}

// breaks uses buf's strictest rules, since a plugin in a dynamic language depends on names as well as numbers.
func breaks(t *testing.T, later, earlier string) string {
	t.Helper()
	return buf(t, "breaking", later, "--against", earlier, "--config", `{"version": "v2", "breaking": {"use": ["FILE"]}}`)
}

func readProto(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("backend.proto")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// inFolder returns a folder that holds the text as backend.proto.
func inFolder(t *testing.T, text string) string {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "backend.proto"), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTheProtocolBreaksNoPlugin(t *testing.T) {
	current := inFolder(t, readProto(t))
	if objection := breaks(t, current, accepted); objection != "" {
		t.Fatalf("backend.proto would break plugins; undo this, or make a new version of the protocol:\n%s", objection)
	}
	if *accept {
		buf(t, "build", current, "--exclude-source-info", "--output", accepted)
	}
	if breaks(t, accepted, current) != "" {
		t.Fatal("backend.proto has additions that nothing holds yet; run go test ./sdk/protocol -accept")
	}
}

func TestABreakingChangeIsNoticed(t *testing.T) {
	const field = "bool stderr = 1;"
	for change, c := range map[string]struct {
		from, to string
		breaking bool
	}{
		"removed":         {field, "", true},
		"renamed":         {field, "bool errors = 1;", true},
		"renumbered":      {field, "bool stderr = 90;", true},
		"retyped":         {field, "string stderr = 1;", true},
		"no presence":     {"optional int32 exit_code", "int32 exit_code", true},
		"no stream":       {"Exec(stream ExecRequest)", "Exec(ExecRequest)", true},
		"another package": {"package bulkhead.plugin.v1;", "package bulkhead.v1;", true},
		"added":           {field, field + " bool colour = 90;", false},
	} {
		changed := strings.Replace(readProto(t), c.from, c.to, 1)
		if changed == readProto(t) {
			t.Fatalf("backend.proto no longer has %q", c.from)
		}
		if objection := breaks(t, inFolder(t, changed), accepted); (objection != "") != c.breaking {
			t.Errorf("%s: buf says %q", change, objection)
		}
	}
}
