package sdk_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

const module = "github.com/bulkhead-run/bulkhead"

// dependencies prints a template for each package outside the standard library that the pattern compiles.
func dependencies(t *testing.T, template, pattern string) []string {
	t.Helper()
	output, err := exec.Command(testenv.NeedProgram(t, "go"), "list", "-deps", "-f", "{{if .Module}}"+template+"{{end}}", pattern).Output()
	if err != nil || len(output) == 0 {
		t.Fatalf("go list %s: %v", pattern, err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

// The list is of what is allowed, so that an engine or driver that is added later is kept out too.
func TestImportingTheSDKCompilesNoHostEngineOrDriver(t *testing.T) {
	sdk := []string{
		module + "/sdk/confined", module + "/sdk/internal", module + "/sdk/protocol", module + "/sdk/suggest",
		module + "/internal/lifeline", module + "/internal/oneconn",
		// gRPC, go-plugin and theirs.
		"google.golang.org", "golang.org/x", "github.com/golang/protobuf", "github.com/hashicorp/go-plugin",
		"github.com/hashicorp/go-hclog", "github.com/hashicorp/yamux", "github.com/oklog/run", "github.com/fatih/color",
		"github.com/mattn/go-colorable", "github.com/mattn/go-isatty",
		// The lock, Owner.Gone and suggestions.
		"github.com/landlock-lsm", "kernel.org/pub/linux/libs/security/libcap/psx", "github.com/gofrs/flock",
		"github.com/agext/levenshtein",
	}
	kit := append([]string{module + "/sdk/plugintest", module + "/internal"}, sdk...)
	for pattern, allowed := range map[string][]string{".": sdk, "./plugintest": kit} {
		for _, path := range dependencies(t, "{{.ImportPath}}", pattern) {
			within := func(root string) bool { return strings.HasPrefix(path+"/", root+"/") }
			if path != module+"/sdk" && !slices.ContainsFunc(allowed, within) {
				t.Errorf("importing %s compiles %s", pattern, path)
			}
		}
	}
}

// go-plugin names the package in its own helpers, which the linker drops.
func TestTheKitBringsNoTestingIntoTheCommand(t *testing.T) {
	for _, line := range dependencies(t, `{{.ImportPath}} {{join .Imports " "}}`, "../cmd/bulkhead") {
		if words := strings.Fields(line); slices.Contains(words, "testing") && words[0] != "github.com/hashicorp/go-plugin" {
			t.Errorf("%s imports testing", words[0])
		}
	}
}
