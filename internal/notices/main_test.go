package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

// enter makes a program that links one package of the module lib, and on Windows the module bare too.
func enter(t *testing.T) {
	t.Helper()
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"go.mod": "module app\ngo 1.26\nrequire (\nlib v1.2.3\nbare v1.0.0\n)\nreplace lib => ./lib\nreplace bare => ./bare",

		"LICENSE":         "our own terms",
		"main.go":         `package main; import _ "lib/used/deep"; func main() {}`,
		"main_windows.go": `package main; import _ "bare"`,

		"lib/go.mod":            "module lib",
		"lib/License.md":        "terms of lib",
		"lib/NOTICE":            "notice of lib",
		"lib/used/COPYING":      "terms of the used part",
		"lib/used/deep/deep.go": "package deep",
		"lib/unused/LICENSE":    "terms of the unused part",

		"bare/go.mod":     "module bare",
		"bare/NOTICE":     "a notice grants nothing",
		"bare/LICENSE":    "\n",
		"bare/license.go": "package bare",
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	t.Chdir(t.TempDir())
	t.Setenv("GOWORK", "off")
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
}

func TestNoticesHoldWhatIsLinkedAndNoMore(t *testing.T) {
	enter(t)
	text, err := notices("linux", "amd64", []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]bool{
		"The Go Authors": true, "lib@v1.2.3": true, "terms of lib": true, "notice of lib": true,
		"--- used/COPYING\n\nterms of the used part": true,
		"unused": false, "our own terms": false, "bare": false,
	} {
		if strings.Contains(string(text), part) != want {
			t.Errorf("holding %q should be %t:\n%s", part, want, text)
		}
	}
}

func TestAModuleWithNoLicenceFails(t *testing.T) {
	enter(t)
	if _, err := notices("windows", "amd64", []string{"."}); err == nil || !strings.Contains(err.Error(), "bare@v1.0.0 has no licence") {
		t.Errorf("got %v", err)
	}
}
