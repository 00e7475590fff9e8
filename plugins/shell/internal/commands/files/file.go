package files

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/bulkhead-run/bulkhead/plugins/shell/command"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/chars"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/filetype"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/perm"
	"github.com/bulkhead-run/bulkhead/plugins/shell/internal/walk"
)

var file = command.Command{Name: "file", Summary: "tell what kind of content files have", Usage: filesUsage, Run: runFile}

func runFile(ctx context.Context, call *command.Call) error {
	var brief, mime, encoding, follow, noPadding bool
	separator := ":"
	flags := call.Flags()
	flags.Bool(&brief, "-b --brief", "don't print the names")
	flags.On("-i --mime", "print the media type and the encoding", func() { mime, encoding = true, true })
	flags.Bool(&mime, "--mime-type", "print the media type")
	flags.Bool(&encoding, "--mime-encoding", "print the encoding")
	flags.Bool(&follow, "-L --dereference", "follow links")
	flags.On("-h --no-dereference", "don't follow links (default)", set(&follow, false))
	flags.Bool(&noPadding, "-N --no-pad", "don't line the descriptions up")
	flags.String(&separator, "-F --separator=TEXT", "put TEXT after each name (default :)")
	names, err := flags.ParseOperands(1, -1)
	if err != nil {
		return err
	}
	label := func(name string) string {
		if name == "-" {
			return "/dev/stdin"
		}
		return name
	}
	widest := 0
	for _, name := range names {
		widest = max(widest, chars.Width(label(name)))
	}
	for _, name := range names {
		kind, err := identify(ctx, call, name, follow)
		text := kind.Description
		switch {
		case call.Stopped(ctx) != nil:
			return err
		case err != nil:
			text = fmt.Sprintf("cannot open `%s' (%s)", name, command.Reason(err))
		case mime && encoding:
			text = kind.MediaType + "; charset=" + kind.Encoding
		case mime:
			text = kind.MediaType
		case encoding:
			text = kind.Encoding
		}
		if !brief {
			call.Stdout.WriteString(label(name) + separator + " ")
			if !noPadding {
				call.Stdout.WriteString(strings.Repeat(" ", widest-chars.Width(label(name))))
			}
		}
		call.Stdout.WriteString(text + "\n")
	}
	return nil
}

func identify(ctx context.Context, call *command.Call, name string, follow bool) (filetype.Kind, error) {
	if name != "-" {
		switch info, err := walk.Stat(call, name, follow); {
		case err != nil:
			return filetype.Kind{}, err
		case info.IsSymlink():
			target, err := call.Files().Readlink(name)
			description := "symbolic link to " + target
			if _, err := call.Stat(name); err != nil {
				description = "broken " + description
			}
			return filetype.Binary(description, "inode/symlink"), err
		case !info.Mode().IsRegular():
			description := strings.TrimSuffix(perm.Kind(info.Mode(), 0), " file")
			return filetype.Binary(description, "inode/"+strings.Replace(description, "acter special", "device", 1)), nil
		}
	}
	in, err := call.Open(ctx, name)
	if err != nil {
		return filetype.Kind{}, err
	}
	defer in.Close()
	head, err := io.ReadAll(io.LimitReader(in, filetype.HeadSize))
	return filetype.Of(head), err
}
