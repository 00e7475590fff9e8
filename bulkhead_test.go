package bulkhead

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/internal/testenv"
)

func TestOpenWithoutMainIsAnErrorAndNoLaunch(t *testing.T) {
	options := Options{DataDir: t.TempDir()}
	mainCalled.Store(false)
	_, err := Open(options)
	mainCalled.Store(true)
	if err == nil || !strings.Contains(err.Error(), "bulkhead.Main()") {
		t.Errorf("the error is %v", err)
	}

	// This is what a worker would be, had its program opened a host before calling Main.
	t.Setenv(builtinVariable, "shell")
	if _, err := Open(options); err == nil || !strings.Contains(err.Error(), "bulkhead.Main()") {
		t.Errorf("in a worker the error is %v", err)
	}
}

func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/bulkhead-run/bulkhead"
	for pattern, forbidden := range map[string][]string{
		"./sdk/...":            {"/host", "/plugins", "/cmd", " "},
		"./host/...":           {"/plugins", "/cmd", "/server", "/client", "/toolset", " "},
		"./toolset/...":        {"/plugins", "/cmd", "/server", "/client", " "},
		"./server/...":         {"/plugins", "/cmd", "/client", " "},
		"./client/...":         {"/plugins", "/cmd", "/server ", " "},
		"./host/internal/...":  {"/host "},
		"./host/workspace/...": {"/host "},
		"./plugins/...":        {"/host", "/cmd", "/internal/proc", " "},
	} {
		output, err := exec.Command(testenv.NeedProgram(t, "go"), "list", "-f", `{{.ImportPath}}: {{join .Imports " "}} `, pattern).Output()
		if err != nil || len(output) == 0 {
			t.Fatalf("go list %s: %v", pattern, err)
		}
		for line := range strings.Lines(string(output)) {
			importer, imports, _ := strings.Cut(line, ":")
			for _, suffix := range forbidden {
				if strings.Contains(imports, " "+module+suffix) {
					t.Errorf("%s imports %s", importer, module+suffix)
				}
			}
		}
	}
}

func TestOnlyThePluginCarriesClientGo(t *testing.T) {
	for program, carries := range map[string]bool{
		".": false, "./cmd/bulkhead": false, "./cmd/bulkhead-agent": false, "./sdk/...": false, "./cmd/bulkhead-kubernetes": true,
	} {
		output, err := exec.Command(testenv.NeedProgram(t, "go"), "list", "-deps", program).Output()
		if err != nil || strings.Contains(string(output), "k8s.io/") != carries {
			t.Errorf("%s: carrying Kubernetes' libraries should be %t: %v", program, carries, err)
		}
	}
}
