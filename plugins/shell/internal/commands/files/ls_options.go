package files

import (
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/commands/screen"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

type lsOptions struct {
	all, almostAll, directoriesOnly, recursive bool
	hidden, ignored                            []string
	follow                                     walk.Follow

	sortBy, timeKind          string
	reverse, directoriesFirst bool

	// layout is the letter of the flag that chose it.
	layout                    byte
	width                     int
	inodes, blocks, colour    bool
	noOwner, noGroup, numeric bool
	marks, timeStyle          string
	scale
	quote func(string) string
}

func (o *lsOptions) declare(call *command.Call, flags *command.Flags) {
	flags.On("-a --all", "show hidden names, and . and ..", func() { o.all, o.almostAll = true, false })
	flags.On("-A --almost-all", "show hidden names", func() { o.all, o.almostAll = false, true })
	flags.On("-B --ignore-backups", "leave out names that end in ~", func() { o.ignored = append(o.ignored, "*~") })
	flags.Strings(&o.ignored, "-I --ignore=GLOB", "leave out the names that fit")
	flags.Strings(&o.hidden, "--hide=GLOB", "the same, unless -a or -A is given")
	flags.Bool(&o.directoriesOnly, "-d --directory", "list directories themselves, not what is in them")
	flags.Bool(&o.recursive, "-R --recursive", "list subdirectories too")
	flags.On("-H --dereference-command-line", "follow the links that are operands", func() {
		o.follow = walk.FollowRoots
	})
	flags.On("-L --dereference", "follow every link", func() { o.follow = walk.FollowAll })
	o.declareOrder(flags)
	o.declareLayout(call, flags)
	o.declareNames(call, flags)
}

func (o *lsOptions) declareOrder(flags *command.Flags) {
	flags.On("-t", "newest first", set(&o.sortBy, "time"))
	flags.On("-S", "largest first", set(&o.sortBy, "size"))
	flags.On("-X", "sort by extension", set(&o.sortBy, "extension"))
	flags.On("-v", "sort numbers within names by their value", set(&o.sortBy, "version"))
	flags.On("-U", "don't sort", set(&o.sortBy, "none"))
	flags.On("-f", "the same as -aU", func() { o.all, o.sortBy = true, "none" })
	flags.Choice(&o.sortBy, "--sort=KEY", "none, name, time, size, extension or version",
		"none", "name", "time", "size", "extension", "version")
	flags.Bool(&o.reverse, "-r --reverse", "reverse the order")
	flags.Bool(&o.directoriesFirst, "--group-directories-first", "put directories before files")
	flags.On("-u", "use the time of access", set(&o.timeKind, "atime"))
	flags.On("-c", "use the time of the last change of status", set(&o.timeKind, "ctime"))
	flags.Choice(&o.timeKind, "--time=KIND", "use atime, ctime or mtime",
		"atime", "access", "use", "ctime", "status", "mtime")
}

func (o *lsOptions) declareLayout(call *command.Call, flags *command.Flags) {
	o.layout, o.width = '1', screen.Width(call)
	long := func(also *bool) func() { return func() { o.layout, *also = 'l', true } }
	flags.On("-l", "show mode, links, owner, size and time", set(&o.layout, 'l'))
	flags.On("-g", "the same, without the owner", long(&o.noOwner))
	flags.On("-o", "the same, without the group", long(&o.noGroup))
	flags.On("-n --numeric-uid-gid", "the same, with numbers for the owner and group", long(&o.numeric))
	flags.Bool(&o.noGroup, "-G --no-group", "leave out the group")
	flags.On("-1", "one name on each line (default)", func() {
		if o.layout != 'l' {
			o.layout = '1'
		}
	})
	flags.On("-C", "fill columns downwards", set(&o.layout, 'C'))
	flags.On("-x", "fill columns across", set(&o.layout, 'x'))
	flags.On("-m", "put commas between the names", set(&o.layout, 'm'))
	flags.Int(&o.width, "-w --width=N", "fill N columns; 0 is no limit")
	flags.Bool(&o.inodes, "-i --inode", "show inode numbers")
	flags.Bool(&o.blocks, "-s --size", "show the space that each file takes")
	flags.Accept("-k --kibibytes", "count that in KiB (default)")
	o.scale.declare(flags, "--block-size=SIZE")
	flags.On("--full-time", "the same as -l --time-style=full-iso", func() { o.layout, o.timeStyle = 'l', "full-iso" })
	flags.Func("--time-style=STYLE", "full-iso, long-iso, iso, locale or +FORMAT", func(style string) (err error) {
		o.timeStyle = style
		if strings.HasPrefix(style, "+") {
			return nil
		}
		o.timeStyle, err = call.Choose("time style", style, "full-iso", "long-iso", "iso", "locale")
		return err
	})
}

func (o *lsOptions) declareNames(call *command.Call, flags *command.Flags) {
	literal := func(name string) string { return name }
	escaped := func(name string) string { return quote.Escaped(name, " ") }
	o.quote = literal
	flags.On("-F --classify", "put one of /@*|= after names, by their type", set(&o.marks, "classify"))
	flags.On("--file-type", "the same, without *", set(&o.marks, "file-type"))
	flags.On("-p", "put / after directories", set(&o.marks, "slash"))
	flags.Choice(&o.marks, "--indicator-style=STYLE", "none, slash, file-type or classify",
		"none", "slash", "file-type", "classify")
	flags.On("-N --literal", "print names as they are (default)", set(&o.quote, literal))
	flags.On("-Q --quote-name", "put names in double quotes", set(&o.quote, quote.C))
	flags.On("-b --escape", "print spaces and unprintable characters as escapes", set(&o.quote, escaped))
	flags.Func("--quoting-style=STYLE", "literal, shell-escape, shell-escape-always, c or escape",
		func(style string) error {
			style, err := call.Choose("--quoting-style", style, "literal", "shell-escape", "shell-escape-always", "c",
				"escape")
			o.quote = map[string]func(string) string{
				"literal": literal, "shell-escape": quote.Word, "shell-escape-always": quote.Always, "c": quote.C,
				"escape": escaped,
			}[style]
			return err
		})
	flags.Func("--color[=WHEN]", "colour names: always, never or auto", screen.Colour(call, &o.colour, "always"))
}
