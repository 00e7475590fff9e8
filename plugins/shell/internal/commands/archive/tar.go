package archive

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/glob"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/timefmt"
)

type tarJob struct {
	ctx  context.Context
	call *command.Call

	operation, file, folder string
	operands                []operand
	excluded                []string
	codec                   *codec
	verbosity, strip        int

	byName, nul, follow, flat, absolute, removeFiles    bool
	owner, group                                        string
	modified                                            time.Time
	wildcards, toStdout, samePermissions, touch         bool
	keepOld, skipOld, numericOwner, fullTime, tolerates bool

	listing io.Writer
	zone    *time.Location
	// ownerWidth is the room in a long listing for owner and size, which grows to fit.
	ownerWidth int
	warned     map[string]bool
	failed     bool
}

// operand is a name, and the folder that the last -C before it chose.
type operand struct {
	name, folder string
	found        bool
}

func runTar(ctx context.Context, call *command.Call) error {
	t := &tarJob{
		ctx: ctx, call: call, file: "-", folder: ".",
		listing: call.Stdout, zone: dates.Zone(call), ownerWidth: 19, warned: map[string]bool{},
	}
	err := t.flags().ParseInOrder(dashed(call.Args), t.addOperand)
	switch {
	case err != nil:
		return err
	case t.operation == "":
		return call.UsageErrorf("You must specify one of the '-c', '-r', '-t' or '-x' options")
	case t.operation == "c" && len(t.operands) == 0:
		return call.UsageErrorf("Cowardly refusing to create an empty archive")
	case t.operation == "c" || t.operation == "r":
		err = t.pack()
	default:
		err = t.read()
	}
	switch {
	case call.Stopped(ctx) != nil:
		return err
	case err != nil:
		call.Fail(err)
		return errors.New("Error is not recoverable: exiting now") //nolint:staticcheck // GNU's wording.
	case t.failed:
		return errors.New("Exiting with failure status due to previous errors") //nolint:staticcheck // GNU's wording.
	}
	return nil
}

// dashed rewrites the old style, in which the first word is a run of letters whose values follow in order.
func dashed(args []string) (words []string) {
	if len(args) == 0 || strings.HasPrefix(args[0], "-") {
		return args
	}
	rest := args[1:]
	for _, letter := range args[0] {
		words = append(words, "-"+string(letter))
		if strings.ContainsRune("fCTX", letter) && len(rest) > 0 {
			words, rest = append(words, rest[0]), rest[1:]
		}
	}
	return append(words, rest...)
}

func (t *tarJob) addOperand(name string) {
	t.operands = append(t.operands, operand{name: name, folder: t.folder})
}

func (t *tarJob) flags() *command.Flags {
	flags := t.call.Flags()
	for _, operation := range [...][2]string{
		{"-c --create", "make an archive"}, {"-r --append", "add to an archive that is not compressed"},
		{"-t --list", "list an archive"}, {"-x --extract --get", "unpack an archive"},
	} {
		flags.Func(operation[0], operation[1], func(string) error {
			if t.operation != "" && t.operation != operation[0][1:2] {
				return t.call.UsageErrorf("You may not specify more than one '-crtx' option")
			}
			t.operation = operation[0][1:2]
			return nil
		})
	}
	flags.String(&t.file, "-f --file=ARCHIVE", "the archive, which is otherwise standard input or output")
	flags.Func("-C --directory=DIR", "work in DIR from here on", func(folder string) error {
		if !path.IsAbs(folder) && t.folder != "." {
			folder = t.folder + "/" + folder
		}
		t.folder = folder
		return nil
	})
	flags.On("-v --verbose", "list the members; twice, in detail", func() { t.verbosity++ })
	flags.On("-z --gzip --gunzip", "compress with gzip", func() { t.codec = gzipCodec })
	flags.On("-J --xz", "compress with xz", func() { t.codec = xzCodec })
	flags.On("--zstd", "compress with zstd", func() { t.codec = zstdCodec })
	flags.On("-j --bzip2", "read bzip2", func() { t.codec = bzip2Codec })
	flags.Bool(&t.byName, "-a --auto-compress", "compress as the archive's name suggests")
	t.selectionFlags(flags)
	t.packFlags(flags)
	t.unpackFlags(flags)
	return flags
}

func (t *tarJob) selectionFlags(flags *command.Flags) {
	flags.Strings(&t.excluded, "--exclude=PATTERN", "leave out what matches")
	flags.Func("-X --exclude-from=FILE", "leave out what matches a line of FILE", func(name string) error {
		return t.eachListed(name, func(pattern string) { t.excluded = append(t.excluded, pattern) })
	})
	flags.On("--exclude-vcs", "leave out the files of version control", func() {
		t.excluded = append(t.excluded, ".git", ".gitignore", ".gitattributes", ".gitmodules", ".hg", ".hgignore",
			".svn", "CVS")
	})
	flags.Func("-T --files-from=FILE", "take names from FILE", func(name string) error {
		return t.eachListed(name, t.addOperand)
	})
	flags.Bool(&t.nul, "--null", "the names of a later -T end in NUL")
	flags.Bool(&t.wildcards, "--wildcards", "the names of members are patterns")
	flags.Bool(&t.flat, "--no-recursion", "take a directory without what is in it")
}

func (t *tarJob) packFlags(flags *command.Flags) {
	flags.Bool(&t.follow, "-h --dereference", "pack what links lead to")
	flags.Bool(&t.absolute, "-P --absolute-names", "keep the leading / of the names that are packed")
	flags.Bool(&t.removeFiles, "--remove-files", "remove the files once they are packed")
	flags.Bool(&t.tolerates, "--ignore-failed-read", "only warn of files that can't be read")
	flags.String(&t.owner, "--owner=NAME", "record NAME or NAME:ID as the owner")
	flags.String(&t.group, "--group=NAME", "record NAME or NAME:ID as the group")
	flags.Bool(&t.numericOwner, "--numeric-owner", "record and list owners by number")
	flags.Func("--mtime=DATE", "record DATE as every member's time", t.setTime)
	flags.Choice(new(string), "--sort=ORDER", "members are always in the order of their names", "name", "none")
}

func (t *tarJob) unpackFlags(flags *command.Flags) {
	flags.Int(&t.strip, "--strip-components=N", "drop the first N elements of each name")
	flags.Bool(&t.toStdout, "-O --to-stdout", "write the members' content to standard output")
	flags.Bool(&t.keepOld, "-k --keep-old-files", "fail rather than replace a file")
	flags.Bool(&t.skipOld, "--skip-old-files", "pass over files that exist")
	flags.Bool(&t.samePermissions, "-p --preserve-permissions --same-permissions", "don't apply the umask")
	flags.Bool(&t.touch, "-m --touch", "don't restore times")
	flags.Bool(&t.fullTime, "--full-time", "list times with seconds")
	flags.Accept("--overwrite", "replace files that exist")
	flags.Accept("-o --no-same-owner", "don't restore owners")
	flags.Accept("--no-same-permissions", "apply the umask")
	flags.Accept("--no-xattrs", "leave out extended attributes")
}

func (t *tarJob) setTime(text string) error {
	var ok bool
	if t.modified, ok = timefmt.Parse(text, time.Now().In(t.zone)); !ok {
		return fmt.Errorf("invalid date %s", quote.Curly(text))
	}
	return nil
}

func (t *tarJob) eachListed(file string, use func(string)) error {
	content, err := t.call.ReadInput(t.ctx, file)
	for _, name := range listedNames(content, t.nul) {
		use(name)
	}
	return err
}

// excludes reports whether a pattern matches any run of a name's elements.
func (t *tarJob) excludes(name string) bool {
	for rest, more := strings.TrimSuffix(name, "/"), t.excluded != nil; more; _, rest, more = strings.Cut(rest, "/") {
		for _, pattern := range t.excluded {
			if glob.Match(pattern, rest) || glob.Match(pattern+"/*", rest) {
				return true
			}
		}
	}
	return false
}

func (t *tarJob) fail(name, what string, err error) {
	t.call.Warnf("%s: %s: %s", quote.Escaped(name, ""), what, command.Reason(err))
	t.failed = true
}

// relative drops a leading "/" and all up to the last "..", and says so once.
func (t *tarJob) relative(name string) string {
	rest := name
	if i := strings.LastIndex("/"+name+"/", "/../"); i >= 0 {
		rest = name[i+2:]
	}
	rest = strings.TrimLeft(rest, "/")
	if prefix := name[:len(name)-len(rest)]; prefix != "" && !t.warned[prefix] {
		t.warned[prefix] = true
		t.call.Warnf("Removing leading `%s' from member names", prefix)
	}
	return rest
}

func (t *tarJob) show(h *tar.Header) {
	if t.verbosity == 1 {
		fmt.Fprintln(t.listing, quote.Escaped(h.Name, ""))
	}
	if t.verbosity < 2 {
		return
	}
	mode, link := perm.Long(h.FileInfo().Mode()), ""
	switch h.Typeflag {
	case tar.TypeSymlink:
		link = " -> " + quote.Escaped(h.Linkname, "")
	case tar.TypeLink:
		mode, link = "h"+mode[1:], " link to "+quote.Escaped(h.Linkname, "")
	}
	who := func(name string, id int) string {
		if name == "" || t.numericOwner {
			return strconv.Itoa(id)
		}
		return quote.Escaped(name, "")
	}
	owner, size, layout := who(h.Uname, h.Uid)+"/"+who(h.Gname, h.Gid), strconv.FormatInt(h.Size, 10), listedTime
	t.ownerWidth = max(t.ownerWidth, len(owner)+1+len(size))
	if t.fullTime {
		layout = time.DateTime
	}
	fmt.Fprintf(t.listing, "%s %s%*s %s %s%s\n", mode, owner, t.ownerWidth-len(owner), size,
		h.ModTime.In(t.zone).Format(layout), quote.Escaped(h.Name, ""), link)
}
