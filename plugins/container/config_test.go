package container

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

func TestEveryMistakeInTheConfigIsReported(t *testing.T) {
	for _, c := range []struct {
		config Config
		want   []string
	}{
		{Config{Driver: "dokcer", Config: sandbox.Config{Language: "pyhton", Lifecycle: "always"}}, []string{
			`driver: Unknown driver "dokcer": Did you mean "docker"?`, `Did you mean "python"?`, "exec, workspace",
		}},
		{Config{Runtime: "runsc", Image: "debian"}, []string{"image: Not a setting", "runtime: Not a setting"}},
		{Config{Driver: "docker", Runtime: "gvisor", CPUs: -1}, []string{"runc, runsc", "image: Missing", "cpus: Invalid"}},
		{Config{Toolchains: []string{"~/go", "/", "/etc", "/home", "/proc/1", "/workspace/x", "/absent"}}, []string{
			"toolchains.0: ", "overlaps", "overlaps", "overlaps", "overlaps", "overlaps", "toolchains.6: ",
		}},
	} {
		_, err := Open(t.Context(), c.config, sdk.Setup{})
		mistakes, _ := errors.AsType[sdk.Diagnostics](err)
		if !slices.EqualFunc(strings.Split(mistakes.Error(), "\n"), c.want, strings.Contains) {
			t.Errorf("%+v: got\n%v", c.config, err)
		}
	}
}

func TestToolchainIsRelativeToTheConfigAndGuarded(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "go"), 0o755); err != nil {
		t.Fatal(err)
	}
	backend, err := Open(t.Context(), Config{Toolchains: []string{"go"}}, sdk.Setup{ConfigDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	if got := backend.Describe().HostPaths; !slices.Equal(got, []string{filepath.Join(dir, "go")}) {
		t.Errorf("got %q", got)
	}
}
