//go:build linux

package mirror

import (
	"os"
	"path/filepath"
	"testing"
)

// FuzzPull checks that whatever changes an agent claims, they are taken whole or not at all, and never touch what is outside,
// read-only or hidden.
func FuzzPull(f *testing.F) {
	f.Add(inWorkspace(dirChange("d", fileChange("g", "new")), otherChange(opRemove, "f", ""), otherChange(opSymlink, "l", "d")))
	f.Add(inWorkspace(dirChange(".git", fileChange("config", "new")), fileChange("key", "new"), dirChange("out", fileChange("canary", "new"))))
	f.Add(inWorkspace(fileChange("a", "new"), otherChange(opNewLink, "b", "/workspace/a"), otherChange(opOldLink, "c", "/workspace/key")))
	f.Fuzz(func(t *testing.T, stream []byte) {
		p := openFurnished(t)
		before := listing(t, p.host)
		if _, err := p.forged(stream); err != nil {
			same(t, "after "+err.Error(), listing(t, p.host), before)
		}
		for name, want := range map[string]string{"../outside/canary": "canary\n", ".git/config": "config\n", "key": "secret\n"} {
			if got, err := os.ReadFile(filepath.Join(p.mounts[0].Source, name)); string(got) != want {
				t.Errorf("%s holds %q, %v", name, got, err)
			}
		}
	})
}
