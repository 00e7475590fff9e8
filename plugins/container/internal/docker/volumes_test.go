package docker

import (
	"strings"
	"testing"
)

func TestAVolumeThatWouldHideWorkspaceFilesIsRefused(t *testing.T) {
	var f files
	f.bind("/anywhere", "/workspace", true)
	if err := f.coverVolumes(map[string]struct{}{"/workspace/": {}, "/workspaces": {}, "/workspaces/a": {}}); err != nil {
		t.Error(err)
	}
	err := f.coverVolumes(map[string]struct{}{"/workspace/node_modules": {}})
	if err == nil || !strings.Contains(err.Error(), "VOLUME /workspace/node_modules") {
		t.Errorf("got %v", err)
	}
}
