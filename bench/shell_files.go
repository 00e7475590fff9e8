package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"github.com/bulkhead-run/bulkhead/bench/internal/peers"
)

// writeShellFiles makes a tree of source files and an edited copy of it, a 20 MB log and 10 MB of JSON.
func writeShellFiles(dir string) error {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var log, users []byte
	for second := 0; len(log) < 20e6; second++ {
		log = fmt.Appendf(log, "10.0.%d.%d - - [01/Jan/2026:%02d:%02d:%02d +0000] \"%s /%s/%d HTTP/1.1\" %s %d \"-\" \"%s\"\n",
			random.IntN(16), random.IntN(256), second/3600%24, second/60%60, second%60, pick("GET", "GET", "POST"),
			pick("api/users", "api/orders", "static"), random.IntN(10000), pick("200", "200", "200", "404", "500"),
			random.IntN(5000), pick("Mozilla/5.0 (X11; Linux x86_64)", "curl/8.5.0"))
	}
	for id := 0; len(users) < 10e6; id++ {
		users = fmt.Appendf(users, `,{"id":%d,"name":"user %[1]d","active":%s,"score":%d,"tags":[%q,%q],"address":{"city":%q}}`,
			id, pick("true", "false"), random.IntN(100), pick("red", "green"), pick("new", "old"), pick("Oslo", "Lima", "Kyoto"))
	}
	users[0] = '['
	return errors.Join(
		writeWithParents(filepath.Join(dir, "access.log"), log),
		writeWithParents(filepath.Join(dir, "users.json"), append(users, "]\n"...)),
		copyGoSource(dir),
	)
}

// copyGoSource copies the first files of Go's own library twice, and adds two lines to every fiftieth the second time.
func copyGoSource(dir string) error {
	const files = 2777
	goroot, err := peers.Output("", "go", "env", "GOROOT")
	if err != nil {
		return err
	}
	source, copied := os.DirFS(filepath.Join(strings.TrimSpace(goroot), "src")), 0
	return fs.WalkDir(source, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case copied == files:
			return fs.SkipAll
		case name == "cmd" || entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir() || !strings.HasSuffix(name, ".go"):
			return nil
		}
		text, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		edited := text
		if copied++; copied%50 == 0 {
			edited = bytes.Replace(text, []byte("\nfunc "), []byte("\n// Edited.\nfunc "), 2)
		}
		return errors.Join(
			writeWithParents(filepath.Join(dir, "src", name), text),
			writeWithParents(filepath.Join(dir, "edited", name), edited),
		)
	})
}

func writeWithParents(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	return os.WriteFile(name, content, 0o644)
}
