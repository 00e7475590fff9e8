// Command notices writes the licences of all that some programs link, for a release archive.
//
//	go run ./internal/notices [-os OS] [-arch ARCH] -o FILE PACKAGE...
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const preface = `Bulkhead's programs contain the software below, each under its own terms.
The source of a module, unchanged, is what "go mod download MODULE@VERSION" fetches.
`

func main() {
	goos := flag.String("os", runtime.GOOS, "the system that the programs are built for")
	goarch := flag.String("arch", runtime.GOARCH, "their architecture")
	output := flag.String("o", "THIRD_PARTY_NOTICES", "the file to write")
	flag.Parse()
	text, err := notices(*goos, *goarch, flag.Args())
	if err == nil {
		err = os.WriteFile(*output, text, 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "notices:", err)
		os.Exit(1)
	}
}

// component is a module, or Go itself.
type component struct {
	root string
	// dirs are the folders from each linked package up to the root. A module keeps the licence of what it has taken
	// from another project beside that code.
	dirs map[string]bool
}

func notices(goos, goarch string, programs []string) ([]byte, error) {
	components, err := linked(goos, goarch, programs)
	if err != nil {
		return nil, err
	}
	text := bytes.NewBufferString(preface)
	for _, name := range slices.Sorted(maps.Keys(components)) {
		err = errors.Join(err, components[name].write(text, name))
	}
	return text.Bytes(), err
}

// linked returns the components by name and version.
func linked(goos, goarch string, programs []string) (map[string]component, error) {
	list := exec.Command("go", append([]string{"list", "-deps", "-json=Dir,Root,Standard,Module"}, programs...)...)
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	listing, err := list.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w", err)
	}
	components := map[string]component{}
	for packages := json.NewDecoder(bytes.NewReader(listing)); packages.More(); {
		var p struct {
			Dir, Root string
			Standard  bool
			Module    struct {
				Path, Version, Dir string
				Main               bool
			}
		}
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		name, root := p.Module.Path+"@"+p.Module.Version, p.Module.Dir
		if p.Standard {
			name, root = "Go's runtime and standard library, "+runtime.Version(), p.Root
		} else if p.Module.Main {
			continue
		}
		if _, ok := components[name]; !ok {
			components[name] = component{root, map[string]bool{root: true}}
		}
		for dir := p.Dir; len(dir) > len(root); dir = filepath.Dir(dir) {
			components[name].dirs[dir] = true
		}
	}
	return components, nil
}

func (c component) write(text *bytes.Buffer, name string) error {
	rule, licensed := strings.Repeat("=", 80), false
	fmt.Fprintf(text, "\n%s\n%s\n%s\n", rule, name, rule)
	for _, dir := range slices.Sorted(maps.Keys(c.dirs)) {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			licence := named(entry, "LICENSE", "LICENCE", "UNLICENSE", "COPYING")
			if !licence && !named(entry, "NOTICE", "PATENTS", "COPYRIGHT") {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			terms, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			terms = bytes.Trim(terms, "\r\n")
			licensed = licensed || licence && dir == c.root && len(terms) > 0
			fmt.Fprintf(text, "\n--- %s\n\n%s\n", filepath.ToSlash(path[len(c.root)+1:]), terms)
		}
	}
	if !licensed {
		return fmt.Errorf("%s has no licence in %s", name, c.root)
	}
	return nil
}

func named(entry os.DirEntry, prefixes ...string) bool {
	name := strings.ToUpper(entry.Name())
	return !entry.IsDir() && filepath.Ext(name) != ".GO" &&
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
