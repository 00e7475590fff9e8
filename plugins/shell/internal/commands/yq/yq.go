// Package yq is the yq command, in the dialect of Mike Farah's version 4. Documents are loaded as jq's values and run
// through jq's evaluator. A result is written back through the nodes that it came from, which keeps comments and style.
package yq

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/filter"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/jq/value"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/lines"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/replace"
)

// Commands returns yq.
func Commands() []command.Command {
	return []command.Command{{
		Name: "yq", Summary: "query and edit YAML and JSON",
		Usage: "[eval | eval-all] [OPTION]... [EXPRESSION] [FILE]...",
		Run: func(ctx context.Context, call *command.Call) error {
			j := &job{ctx: ctx, call: call, indent: 2, loader: newLoader()}
			err := j.run()
			if _, silent := errors.AsType[command.Exit](err); err == nil || silent || call.Stopped(ctx) != nil {
				return err
			}
			call.Tellf("Error: %s\n", err)
			return command.Exit(1)
		},
	}}
}

type job struct {
	ctx  context.Context
	call *command.Call
	*loader

	expression, inputFormat, outputFormat string
	files                                 []string
	indent                                int
	together, inPlace, noInput            bool
	pretty, noSeparators, nul, exitStatus bool
	// unwrap is "true" or "false" if the user chose whether scalars are written bare.
	unwrap string

	out              io.Writer
	current, printed *document
	// attributes holds the styles and comments that the expression has set, by path.
	attributes map[string][]attribute
	exploded   bool
	separates  bool // whether each result is a document of its own
	matched    bool
}

func (j *job) parseFlags() (err error) {
	var fromFile string
	flags := j.call.Flags()
	valued := func(target *string) func(string) error {
		return func(text string) error { *target = strings.TrimPrefix(text, "="); return nil }
	}
	flags.Bool(&j.inPlace, "-i --inplace", "write the results over the first file")
	flags.Bool(&j.noInput, "-n --null-input", "read no input")
	flags.Func("-p --input-format=FORMAT", "yaml, json, csv or tsv (default: by the file's name)", valued(&j.inputFormat))
	flags.Func("-o --output-format=FORMAT", "the same, or props or shell", valued(&j.outputFormat))
	flags.On("-j --tojson", "the same as -o json", func() { j.outputFormat = "json" })
	flags.Func("-I --indent=N", "indent by N spaces", func(text string) (err error) {
		if j.indent, err = strconv.Atoi(strings.TrimPrefix(text, "=")); err != nil || j.indent < 0 || j.indent > 9 {
			return fmt.Errorf("invalid indent %q", text)
		}
		return nil
	})
	flags.Bool(&j.pretty, "-P --prettyPrint", "write YAML in block style, without needless quotes")
	flags.On("-r --unwrapScalar", "write scalars without quotes; -r=false keeps them", func() { j.unwrap = "true" })
	flags.Bool(&j.noSeparators, "-N --no-doc", "write no --- between documents")
	flags.Bool(&j.nul, "-0 --nul-output", "end each result with NUL")
	flags.Bool(&j.exitStatus, "-e --exit-status", "fail if every result is null or false")
	flags.Accept("-M --no-colors", "write without color")
	flags.String(&j.expression, "--expression=EXPRESSION", "give the expression explicitly")
	flags.String(&fromFile, "--from-file=FILE", "read the expression from FILE")
	flags.Func("-V --version", "show the version", func(string) error {
		fmt.Fprintln(j.call.Stdout, "yq (Bulkhead virtual shell, compatible with mikefarah/yq) version v4")
		return command.Exit(0)
	})
	words := slices.DeleteFunc(slices.Clone(j.call.Args), func(word string) bool {
		name, setting, found := strings.Cut(word, "=")
		if found = found && (name == "-r" || name == "--unwrapScalar"); found {
			j.unwrap = setting
		}
		return found
	})
	if j.files, err = flags.ParseArgs(words); err == nil && fromFile != "" {
		var source []byte
		source, err = j.read(fromFile)
		j.expression = string(source)
	}
	return err
}

func (j *job) takeOperands() {
	if len(j.files) > 0 && slices.Contains([]string{"e", "eval", "ea", "eval-all"}, j.files[0]) {
		j.together, j.files = j.files[0] == "ea" || j.files[0] == "eval-all", j.files[1:]
	}
	if j.expression == "" && len(j.files) > 0 && j.files[0] != "-" {
		if info, err := j.call.Stat(j.files[0]); err != nil || info.IsDir() {
			j.expression, j.files = j.files[0], j.files[1:]
		}
	}
	if len(j.files) == 0 {
		j.files = []string{"-"}
	}
	j.inputFormat, j.outputFormat = formatNamed(j.inputFormat), formatNamed(j.outputFormat)
	if j.inputFormat == "" {
		j.inputFormat = formatOfFile(j.files[0])
		j.outputFormat = cmp.Or(j.outputFormat, j.inputFormat)
	}
	j.outputFormat = cmp.Or(j.outputFormat, "yaml")
}

func formatNamed(name string) string {
	for _, format := range [...]string{"yaml", "json", "csv", "tsv", "props", "shell"} {
		if name == format[:1] {
			return format
		}
	}
	switch name {
	case "yml":
		return "yaml"
	case "a", "auto":
		return ""
	}
	return name
}

func formatOfFile(name string) string {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".json", ".csv", ".tsv", ".toml", ".xml":
		return extension[1:]
	}
	return "yaml"
}

func (j *job) read(name string) ([]byte, error) {
	content, err := j.call.ReadInput(j.ctx, name)
	if err != nil {
		return nil, fmt.Errorf("open %s: %s", name, strings.ToLower(command.Reason(err)))
	}
	return content, nil
}

func (j *job) run() error {
	if err := j.parseFlags(); err != nil {
		return err
	}
	j.takeOperands()
	if j.inPlace && j.files[0] == "-" {
		return errors.New("write in place flag only applicable when giving an expression and at least one file")
	}
	program, err := filter.Compile(j.ctx, j.expression, j.host())
	if err != nil {
		return fmt.Errorf("bad expression: %w", err)
	}
	defer program.Release()
	var edited bytes.Buffer
	j.out = j.call.Stdout
	if j.inPlace {
		j.out = &edited
	}
	switch err := j.evaluate(program); {
	case err != nil:
		return err
	case j.exitStatus && !j.matched:
		return errors.New("no matches found")
	case j.inPlace:
		return replace.Output(j.call, j.files[0], func(file io.Writer) error { return lines.Copy(file, &edited) })
	}
	return nil
}

func (j *job) evaluate(program *filter.Filter) error {
	j.current = &document{}
	if j.noInput {
		return program.Run(nil, j.print)
	}
	if !j.together {
		return j.eachDocument(func(d *document) error {
			j.current, j.attributes, j.exploded = d, nil, false
			return program.Run(d.value, j.print)
		})
	}
	var all []*document
	if err := j.eachDocument(func(d *document) error { all = append(all, d); return nil }); err != nil {
		return err
	}
	return program.Run(filter.Together(func(yield func(any) error) error {
		defer func(outer *document) { j.current = outer }(j.current)
		for _, j.current = range all {
			if err := yield(j.current.value); err != nil {
				return err
			}
		}
		return nil
	}), j.print)
}

func (j *job) eachDocument(use func(*document) error) error {
	for i, name := range j.files {
		content, err := j.read(name)
		if err != nil {
			return err
		}
		documents, loadErr := j.load(string(content), j.inputFormat)
		for index, d := range documents {
			d.file, d.fileIndex, d.index = name, i, index
			if err := use(d); err != nil {
				return err
			}
		}
		if loadErr != nil {
			return fmt.Errorf("bad file '%s': %w", name, loadErr)
		}
	}
	return nil
}

func (j *job) print(result any, place *value.Array) error {
	if _, ok := result.(filter.Together); ok {
		return errors.New("cannot write all the documents as one value")
	}
	j.matched = j.matched || value.IsTrue(result)
	text, err := j.format(result, place)
	if err != nil {
		return err
	}
	if j.outputFormat == "yaml" && j.printed != nil && (j.printed != j.current || j.separates) && !j.noSeparators &&
		!strings.HasPrefix(text, "---\n") {
		text = "---\n" + text
	}
	j.printed = j.current
	if j.nul {
		text = strings.TrimSuffix(text, "\n") + "\x00"
	}
	_, err = io.WriteString(j.out, text)
	return err
}

func (j *job) format(result any, place *value.Array) (string, error) {
	bare := j.unwrap == "true" || j.unwrap == "" && j.outputFormat == "yaml"
	switch {
	case j.outputFormat == "yaml":
		return j.formatYAML(result, place, bare)
	case bare && value.IsScalar(result):
		return scalarText(result) + "\n", nil
	}
	return encode(result, j.outputFormat, j.indent)
}
