package plugintest

import (
	"embed"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/bulkhead-run/bulkhead/sdk/suggest"
)

// Snippets are small programs in the plugin's guest language, by name. A check that lacks one is reported as not run,
// with what the snippet must do. docs/plugins.md lists them all.
type Snippets map[string]string

// SnippetsFile is the file that holds a plugin's snippets, unless another is named.
const SnippetsFile = "snippets.txt"

// snippetTasks says what each snippet must do.
func snippetTasks() map[string]string {
	return map[string]string{
		"hello":    "prints hello",
		"fail":     "prints only on standard error, and ends with a code other than 0",
		"bytes":    "prints the four bytes ff 00 0d 0a",
		"cat":      "copies standard input to standard output",
		"value":    "returns its input as its value",
		"env":      "prints the variable @NAME@",
		"remember": "keeps the word canary in a global variable, or the like",
		"recall":   "prints what remember kept",
		"spin":     "prints hello, and then computes without end",
		"read":     "prints the file @PATH@",
		"write":    "writes hello to the file @PATH@",
		"linger":   "ends while something that it started keeps appending to the file @PATH@",
		"fetch":    "prints the body of @URL@",
		"tool":     "calls the tool kit.token, and prints the result",
		"spawn":    "starts a native program that prints hello",
		"command":  "fails unless there is a command @NAME@",
		"import":   "fails unless @NAME@ can be imported",
		"allocate": "takes 384 MiB of memory, and holds it for a few seconds",
		"fill":     "writes 32 MiB to the file @PATH@, and goes on for a few seconds",
		"fork":     "runs 100 processes at once for a few seconds",
	}
}

// ReadSnippets reads a file in which each snippet follows a line such as "-- hello --". Text before the first is a
// comment, and the blank lines around a snippet are dropped.
func ReadSnippets(path string) (Snippets, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	snippets, err := parseSnippets(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return snippets, nil
}

func parseSnippets(text string) (Snippets, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n")
	snippets := Snippets{}
	for _, file := range txtar.Parse([]byte(text)).Files {
		if _, again := snippets[file.Name]; again {
			return nil, fmt.Errorf("the snippet %q is there twice", file.Name)
		}
		snippets[file.Name] = strings.Trim(string(file.Data), "\n")
	}
	if len(snippets) == 0 {
		return nil, fmt.Errorf("it has no snippet; start each with a line such as %q, and save it as UTF-8", "-- hello --")
	}
	return snippets, snippets.check()
}

func (s Snippets) check() error {
	tasks := snippetTasks()
	for _, name := range slices.Sorted(maps.Keys(s)) {
		if tasks[name] == "" {
			return fmt.Errorf("no check takes a snippet %q. %s", name, suggest.Hint(name, slices.Collect(maps.Keys(tasks))))
		}
		// Without its placeholder a snippet would pass any check that wants it to fail.
		for _, placeholder := range []string{"@PATH@", "@URL@", "@NAME@"} {
			if s[name] != "" && strings.Contains(tasks[name], placeholder) && !strings.Contains(s[name], placeholder) {
				return fmt.Errorf("the snippet %q lacks %s: it is to be one that %s", name, placeholder, tasks[name])
			}
		}
	}
	return nil
}

//go:embed stock
var stock embed.FS

// Stock returns the kit's own snippets for the source kinds shell, module and python, and none for another.
func Stock(kind string) Snippets {
	text, _ := stock.ReadFile("stock/" + kind + ".txt")
	snippets, _ := parseSnippets(string(text))
	return snippets
}
