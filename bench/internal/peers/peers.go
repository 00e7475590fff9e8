// Package peers installs and runs what Bulkhead is compared with, in a cache folder outside this module.
package peers

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Dir returns the folder that peers are installed in.
func Dir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "bulkhead-bench")
	return dir, os.MkdirAll(dir, 0o755)
}

// NPM installs packages, each NAME@VERSION, unless they are there already. Node finds them when it runs in the folder
// that NPM returns.
func NPM(packages ...string) (string, error) {
	root, err := Dir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(root, strings.ReplaceAll(strings.Join(packages, "+"), "/", "-"))
	marker := filepath.Join(dir, "installed")
	if _, err := os.Stat(marker); err == nil {
		return dir, nil
	}
	fmt.Fprintln(os.Stderr, "installing", packages)
	// Not through Command, since npm may need the extra certificates to reach its registry.
	install := exec.Command("npm", slices.Concat([]string{"install", "--no-audit", "--no-fund", "--prefix", dir}, packages)...)
	if output, err := install.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm: %w: %.2000s", err, output)
	}
	return dir, os.WriteFile(marker, nil, 0o644)
}

// Command returns a program that will run in dir, without the variable that doubles Node's start-up time.
func Command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(v, "NODE_EXTRA_CA_CERTS=") })
	return cmd
}

// Output runs a program in dir, and returns its standard output. An error holds its standard error.
func Output(dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := Command(dir, program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %.2000s", program, err, &stderr)
	}
	return string(output), nil
}
