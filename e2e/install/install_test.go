//go:build linux

package install_test

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

// The ways share one clone, since Go compiles a package again for each folder that it lies in.
func TestEachWayOfInstallingRunsTheMainJob(t *testing.T) {
	testenv.Need(t, os.Geteuid() == 0, "running as two users takes root")
	source := clone(t)

	t.Run("go install", func(t *testing.T) {
		bin := sharedDir(t)
		output(t, bash(t, source, `GOBIN=$1 go install ./cmd/...`, bin))
		useCommands(t, bin)
	})

	t.Run("embedded", func(t *testing.T) {
		dir := sharedDir(t)
		must(t, os.CopyFS(dir, os.DirFS("testdata/embedder")))
		output(t, bash(t, dir, `go mod init example.com/embedder; go mod edit -replace "$1=$2"; go mod tidy; go build`, module, source))
		const want = `shell completed "21\n" ""
js completed "" ""
container completed "42\n" ""
js killed "" ""
`
		expect(t, 0, dir, "embedder", want)
		expect(t, nobody, dir, "embedder", want)
	})

	t.Run("archive", func(t *testing.T) {
		dist := release(t, source, func(build map[string]any) {
			const here = runtime.GOOS + "_" + runtime.GOARCH
			build["skip"] = !slices.Contains(build["targets"].([]any), any(here))
			build["targets"] = []string{here}
			// This flag alone would compile every package again.
			build["flags"] = slices.DeleteFunc(build["flags"].([]any), func(flag any) bool { return flag == "-trimpath" })
		})
		dir := sharedDir(t)
		output(t, bash(t, dist, `sha256sum --check checksums.txt; tar -xzf bulkhead_*.tar.gz --strip-components 1 -C "$1"`, dir))
		useCommands(t, dir)
		expect(t, nobody, dir, "bulkhead version | cut -d, -f1", "bulkhead "+tag+"\n")
		wantStatic(t, filepath.Join(dir, "bulkhead"))
		wantNotices(t, dir)
	})
}

// release runs GoReleaser with a change to each build of our config, and returns the folder of the archives.
func release(t *testing.T, source string, change func(build map[string]any)) string {
	t.Helper()
	var config map[string]any
	must(t, yaml.Unmarshal([]byte(read(t, filepath.Join(source, ".goreleaser.yaml"))), &config))
	for _, build := range config["builds"].([]any) {
		change(build.(map[string]any))
	}
	text, err := yaml.Marshal(config)
	must(t, err)
	changed := filepath.Join(t.TempDir(), "goreleaser.yaml")
	must(t, os.WriteFile(changed, text, 0o644))
	output(t, bash(t, source, `goreleaser check; goreleaser release --skip publish --config "$1"`, changed))
	return filepath.Join(source, "dist")
}

// wantNotices holds the notices against the linker's own record of each program.
func wantNotices(t *testing.T, dir string) {
	t.Helper()
	notices := read(t, filepath.Join(dir, "THIRD_PARTY_NOTICES"))
	wanted := []string{"Go's runtime and standard library", "QuickJS Javascript Engine", "Mozilla Public License"}
	for _, program := range []string{"bulkhead", "bulkhead-agent", "bulkhead-kubernetes"} {
		info, err := buildinfo.ReadFile(filepath.Join(dir, program))
		must(t, err)
		for _, dependency := range info.Deps {
			wanted = append(wanted, "\n"+dependency.Path+"@"+dependency.Version+"\n")
		}
	}
	for _, text := range wanted {
		if !strings.Contains(notices, text) {
			t.Errorf("the notices lack %q", text)
		}
	}
}

// In place of the compiler, a script writes the target's name where each program would be.
func TestEachSystemsArchiveHasItsOwnPrograms(t *testing.T) {
	source := clone(t)
	testenv.NeedProgram(t, "unzip")
	compiler, err := filepath.Abs("testdata/name-the-target")
	must(t, err)
	dist := release(t, source, func(build map[string]any) { build["tool"] = compiler })
	got := output(t, bash(t, dist, `
		export LC_ALL=C
		sha256sum --check --quiet checksums.txt
		mkdir unpacked; cd unpacked
		for archive in ../*.tar.gz; do tar -xzf "$archive"; done
		unzip -q ../*.zip
		for dir in *; do ls "$dir"/{LICENSE,THIRD_PARTY_NOTICES,config.hcl,docs/install.md} > /dev/null; done
		for program in */bulkhead*; do test -x "$program"; echo "${program#bulkhead_*_} $(< "$program")"; done`))
	const want = `darwin_amd64/bulkhead darwin/amd64
darwin_amd64/bulkhead-agent linux/amd64
darwin_amd64/bulkhead-kubernetes darwin/amd64
darwin_arm64/bulkhead darwin/arm64
darwin_arm64/bulkhead-agent linux/arm64
darwin_arm64/bulkhead-kubernetes darwin/arm64
linux_amd64/bulkhead linux/amd64
linux_amd64/bulkhead-agent linux/amd64
linux_amd64/bulkhead-kubernetes linux/amd64
linux_arm64/bulkhead linux/arm64
linux_arm64/bulkhead-agent linux/arm64
linux_arm64/bulkhead-kubernetes linux/arm64
windows_amd64/bulkhead.exe windows/amd64
`
	if got != want {
		t.Errorf("the archives hold\n%swant\n%s", got, want)
	}
}
