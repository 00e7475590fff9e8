package search

import "github.com/bulkhead-run/bulkhead/plugins/shell/command"

type rgOptions struct {
	query
	picker
	smartCase, dotAll bool
	listTypes         bool
	sortKey           string
	sortReversed      bool
	// held are the files that wait to be sorted.
	held         []heldTarget
	unrestricted int
}

func (r *rgOptions) declare(call *command.Call, flags *command.Flags) {
	caseRule := func(ignore, smart bool) func() { return func() { r.options.IgnoreCase, r.smartCase = ignore, smart } }
	flags.On("-i --ignore-case", "ignore case", caseRule(true, false))
	flags.On("-s --case-sensitive", "don't ignore case", caseRule(false, false))
	flags.On("-S --smart-case", "ignore case unless the pattern has a capital", caseRule(false, true))
	flags.Accept("-P --pcre2", "allow look-around and back-references")
	flags.Bool(&r.spansLines, "-U --multiline", "let a match span lines")
	flags.Bool(&r.dotAll, "--multiline-dotall", "with -U, let . match a newline")
	r.query.declare(flags)
	flags.On("--files-without-match", "print only the names of files that don't match", func() {
		r.report = reportIfUnmatched
	})
	flags.On("--count-matches", "print only how many matches there are", func() { r.report = reportMatchCount })
	flags.Bool(&r.passThrough, "--passthru --passthrough", "print every line")
	flags.Func("-r --replace=TEXT", "print TEXT for each match, where $1 is a group", func(text string) error {
		r.replacement = &text
		return nil
	})
	r.declareLayout(call, flags)
	flags.On("--null-data", "lines end in NUL, not newline", func() { r.delimiter = 0 })
	flags.Bool(&r.noMessages, "--no-messages", "don't report files that can't be read")
	flags.On("--binary", "say when a binary file matches", func() { r.binary = binaryMention })
	flags.On("-u --unrestricted", "once: --no-ignore; twice: --hidden too; thrice: --binary", func() { r.unrestricted++ })
	flags.Bool(&r.listFiles, "--files", "list the files that would be searched")
	flags.Bool(&r.listTypes, "--type-list", "list the types of file")
	sortBy := func(reversed bool) func(string) error {
		return func(key string) (err error) {
			r.sortReversed = reversed
			r.sortKey, err = call.Choose("--sort", key, "path", "modified", "accessed", "none")
			return err
		}
	}
	flags.Func("--sort=KEY", "take files by path (default), or by when they were modified or accessed", sortBy(false))
	flags.Func("--sortr=KEY", "the same, in reverse", sortBy(true))
	flags.Accept("--sort-files", "the same as --sort=path")
	flags.Accept("-j --threads=N", "no effect")
	flags.Accept("--no-config", "read no configuration file")
	r.picker.declare(flags)
}

func (r *rgOptions) declareLayout(call *command.Call, flags *command.Flags) {
	flags.On("-N --no-line-number", "undo -n", func() { r.numbers = false })
	flags.On("-I --no-filename", "never put the file's name before a line", func() { r.named, r.unnamed = false, true })
	flags.On("--column", "put its line and column before each match", func() { r.numbers, r.columns = true, true })
	flags.On("--vimgrep", "print a line for each match", func() {
		r.numbers, r.columns, r.linePerMatch, r.named = true, true, true, true
	})
	flags.Bool(&r.heading, "--heading", "print each file's name once, above its lines")
	flags.On("--no-heading", "undo --heading", func() { r.heading = false })
	flags.On("-p --pretty", "the same as --color=always --heading -n", func() {
		r.heading, r.numbers = true, true
		r.colour(true)
	})
	flags.Func("--color=WHEN", "colour the output: always, never or auto", func(when string) error {
		when, err := call.Choose("--color", when, "always", "ansi", "auto", "never")
		r.colour(when == "always" || when == "ansi")
		return err
	})
	flags.Func("--context-separator=TEXT", "put TEXT between runs of lines (default --)", func(text string) error {
		r.groupSeparator = text + "\n"
		return nil
	})
	flags.On("--no-context-separator", "put nothing there", func() { r.groupSeparator = "" })
	flags.Bool(&r.json, "--json", "print a JSON message for each file and line")
	flags.Bool(&r.trim, "--trim", "drop the blanks that start each line")
	flags.Int(&r.maxColumns, "-M --max-columns=N", "leave out lines longer than N bytes")
	flags.Bool(&r.nullAfter, "-0 --null", "put a NUL after each file name")
}

func (r *rgOptions) colour(on bool) {
	const reset = "\x1b[0m"
	r.palette = palette{}
	if on {
		r.palette = palette{
			name: reset + "\x1b[35m", number: reset + "\x1b[32m", match: reset + "\x1b[1m\x1b[31m", reset: reset,
		}
	}
}
