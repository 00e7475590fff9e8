// Package kit is the files with which guests reach the host. A driver shows them read-only in [Dir], with the tool
// command: bulkhead-agent under the name [Tool], or a script that speaks as it does.
package kit

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// The places in a sandbox.
const (
	Dir  = "/.bulkhead"
	Bin  = Dir + "/bin"
	Tool = Bin + "/tool"
	// NodeProxy is loaded by every Node of an exec that has a network.
	NodeProxy = Dir + "/lib/proxy.cjs"
	// Passage is where a driver may mount a listening Unix socket, for the agent to take as its passage.
	Passage = Dir + "/passage"
)

//go:embed lib/*.cjs lib/*.py
var files embed.FS

// Files returns their contents, by their paths below [Dir].
func Files() map[string]string {
	contents := map[string]string{}
	entries, _ := files.ReadDir("lib") // What is embedded can be read.
	for _, entry := range entries {
		content, _ := fs.ReadFile(files, "lib/"+entry.Name())
		contents["lib/"+entry.Name()] = string(content)
	}
	return contents
}

// Write puts them in a folder, beside an empty bin.
func Write(dir string) error {
	err := errors.Join(os.MkdirAll(filepath.Join(dir, "bin"), 0o755), os.MkdirAll(filepath.Join(dir, "lib"), 0o755))
	for name, content := range Files() {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return err
}
