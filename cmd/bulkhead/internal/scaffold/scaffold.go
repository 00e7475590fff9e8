// Package scaffold writes a new plugin: a Go module with a working backend, its test and a config.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/bulkhead-run/bulkhead/internal/naming"
)

const module = "github.com/bulkhead-run/bulkhead"

// templates have the word NAME where the plugin's name goes, and a suffix that keeps Go's tools away.
//
//go:embed files
var templates embed.FS

// Write makes the plugin in dir, and returns the name of its program. It replaces no file. The module is built against
// a clone of Bulkhead, or if that is empty against what this program was built from.
func Write(dir, clone string) (program string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return "", err
	}
	name := strings.TrimPrefix(strings.ReplaceAll(filepath.Base(dir), " ", "-"), "bulkhead-")
	if !naming.Valid(name) {
		return "", fmt.Errorf("the plugin takes its folder's name, and %q is not %s", name, naming.Rule)
	}
	files, err := moduleFiles(name, clone)
	if err != nil {
		return "", err
	}
	entries, _ := templates.ReadDir("files") // They are embedded.
	for _, entry := range entries {
		text, _ := templates.ReadFile("files/" + entry.Name())
		files[strings.TrimSuffix(entry.Name(), ".txt")] = strings.ReplaceAll(string(text), "NAME", name)
	}
	return "bulkhead-" + name, create(dir, files)
}

func create(dir string, files map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s: %w; choose a new or empty folder", filepath.Join(dir, name), fs.ErrExist)
		}
	}
	err := os.MkdirAll(dir, 0o755)
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)
		}
	}
	return err
}

// moduleFiles returns go.mod, and the clone's go.sum, whose sums then need no looking up.
func moduleFiles(name, clone string) (map[string]string, error) {
	goMod := fmt.Sprintf("module example.com/bulkhead-%s\n\ngo 1.26.0\n\nrequire %s ", name, module)
	if clone == "" {
		if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == module && info.Main.Sum != "" {
			return map[string]string{"go.mod": goMod + info.Main.Version + "\n"}, nil
		}
		if clone = ownClone(); clone == "" {
			return nil, errors.New("this bulkhead is not a published version; name a clone of its repository with --sdk PATH")
		}
	}
	clone, err := filepath.Abs(clone)
	if err != nil {
		return nil, err
	}
	if filepath.Base(clone) == "sdk" && !isClone(clone) {
		clone = filepath.Dir(clone)
	}
	sums, err := os.ReadFile(filepath.Join(clone, "go.sum"))
	if err != nil || !isClone(clone) {
		return nil, fmt.Errorf("%s is not a clone of Bulkhead: it lacks the go.mod and go.sum of %s", clone, module)
	}
	goMod += fmt.Sprintf("v0.0.0\n\nreplace %s => %q\n", module, clone)
	return map[string]string{"go.mod": goMod, "go.sum": string(sums)}, nil
}

// ownClone returns the folder that this program was built in, if it is still there.
func ownClone() string {
	_, file, _, _ := runtime.Caller(0)
	clone, _, _ := strings.Cut(file, "/cmd/bulkhead/internal/scaffold/")
	if !filepath.IsAbs(clone) || !isClone(clone) {
		return ""
	}
	return clone
}

func isClone(dir string) bool {
	goMod, _ := os.ReadFile(filepath.Join(dir, "go.mod"))
	return regexp.MustCompile(`(?m)^module ` + regexp.QuoteMeta(module) + `\s*$`).Match(goMod)
}
