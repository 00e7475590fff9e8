package main

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A package that uses cgo would link this machine's libc, which an image need not have.
func TestAgentIsStaticEvenWithCgo(t *testing.T) {
	list := exec.Command("go", "list", "-deps", ".")
	list.Env = append(os.Environ(), "GOOS=linux", "CGO_ENABLED=1")
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := strings.Fields(string(out))
	for _, banned := range []string{
		"runtime/cgo", "net", "os/user", "google.golang.org/grpc", "github.com/bulkhead-run/bulkhead/sdk",
	} {
		if slices.Contains(imports, banned) {
			t.Errorf("the agent imports %s", banned)
		}
	}
	if !slices.Contains(imports, "github.com/bulkhead-run/bulkhead/sdk/internal/seccomp") {
		t.Errorf("this is not the Linux agent's list: %s", out)
	}
}
