package files

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/dates"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/identity"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/quote"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

var stat = command.Command{Name: "stat", Summary: "describe files", Usage: filesUsage, Run: runStat}

const (
	statLayout = "  File: %N\n  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\n" +
		"Device: %Hd,%Ld\tInode: %-11i Links: %h\nAccess: (%04a/%A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\n" +
		"Access: %x\nModify: %y\nChange: %z\n Birth: %w\n"
	statHelp = `%n name   %N name and target   %s size   %b blocks   %F type   %a octal mode   %A mode   %f raw mode
%h links   %i inode   %d device   %u %U %g %G owner   %x %y %z times of access, modification and change
%X %Y %Z the same in seconds`
)

type describer struct {
	call    *command.Call
	layout  string
	escapes bool
	quote   func(string) string
}

func runStat(_ context.Context, call *command.Call) error {
	d := &describer{call: call, layout: statLayout, quote: func(name string) string { return name }}
	var follow bool
	use := func(ending string, escapes bool) func(string) error {
		return func(layout string) error {
			d.layout, d.escapes, d.quote = layout+ending, escapes, quote.Always
			return nil
		}
	}
	flags := call.Flags()
	flags.Bool(&follow, "-L --dereference", "follow links")
	flags.Func("-c --format=FORMAT", "print FORMAT and a newline", use("\n", false))
	flags.Func("--printf=FORMAT", "print FORMAT, with its backslash escapes", use("", true))
	flags.On("-t --terse", "print one line of numbers",
		set(&d.layout, "%n %s %b %f %u %g %D %i %h %t %T %X %Y %Z %W %o\n"))
	flags.Notes = statHelp
	names, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	return forEach(call, names, func(name string) error {
		info, err := walk.Stat(call, name, false)
		if follow {
			info, err = call.Stat(name)
		}
		if err != nil {
			return cannot("statx", name, err)
		}
		d.print(name, info)
		return nil
	})
}

func (d *describer) print(name string, info *confined.Info) {
	out := d.call.Stdout
	for layout, size := d.layout, 0; layout != ""; layout = layout[size:] {
		rest := strings.TrimLeft(layout[1:], "-+ #0123456789.")
		switch c, escapeSize := chars.Unescape(layout[1:]); {
		case layout[0] == '\\' && d.escapes && escapeSize > 0:
			out.WriteByte(c)
			size = 1 + escapeSize
		case layout[0] != '%' || rest == "" || rest[0] == '\n':
			out.WriteByte(layout[0])
			size = 1
		default:
			directive := rest[:1]
			if strings.HasPrefix(rest, "Hd") || strings.HasPrefix(rest, "Ld") {
				directive = rest[:2]
			}
			size = len(layout) - len(rest) + len(directive)
			d.printDirective(layout[:len(layout)-len(rest)], directive, name, info)
		}
	}
}

func (d *describer) printDirective(modifiers, directive, name string, info *confined.Info) {
	out := d.call.Stdout
	if i := strings.Index("xyzXYZ", directive); i >= 0 {
		when := [...]time.Time{info.AccessTime, info.ModTime(), info.ChangeTime}[i%3].In(dates.Zone(d.call))
		if i < 3 {
			fmt.Fprintf(out, modifiers+"s", when.Format(dates.Full))
			return
		}
		width, precision, exact := strings.Cut(modifiers, ".")
		fmt.Fprintf(out, width+"d", when.Unix())
		if exact && precision != "0" {
			fmt.Fprintf(out, ".%."+cmp.Or(precision, "9")+"s", fmt.Sprintf("%09d", when.Nanosecond()))
		}
		return
	}
	verb, value := d.value(directive, name, info)
	fmt.Fprintf(out, modifiers+verb, value)
}

func (d *describer) value(directive, name string, info *confined.Info) (verb string, value any) {
	switch mode := info.Mode(); directive {
	case "n":
		return "s", name
	case "N":
		if target, err := d.call.Files().Readlink(name); err == nil && info.IsSymlink() {
			return "s", d.quote(name) + " -> " + d.quote(target)
		}
		return "s", d.quote(name)
	case "s":
		return "d", info.Size()
	case "b":
		return "d", info.Blocks
	case "B":
		return "d", blockSize
	case "o":
		return "d", 4096
	case "F":
		return "s", perm.Kind(mode, info.Size())
	case "a":
		return "o", perm.Of(mode)
	case "A":
		return "s", perm.Long(mode)
	case "f":
		return "x", strings.IndexByte("?pc?d?b?f?l?s", perm.Letter(mode))<<12 | int(perm.Of(mode))
	case "h":
		return "d", info.Links
	case "i":
		return "d", info.Inode
	case "d":
		return "d", info.Device
	case "D":
		return "x", info.Device
	case "Hd":
		return "d", info.Device >> 8 & 0xfff
	case "Ld":
		return "d", info.Device&0xff | info.Device>>12&0xfff00
	case "u", "g":
		return "d", identity.ID
	case "U", "G":
		return "s", identity.User
	case "t", "T", "W":
		return "d", 0
	case "w":
		return "s", "-"
	case "%":
		return "s", "%"
	}
	return "s", "?"
}
