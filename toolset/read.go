package toolset

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/bulkhead-run/bulkhead/internal/utf8cut"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/bulkhead-run/bulkhead/host/workspace"
)

// maxImage is what still fits models' limit of 5 MB once it is in base64.
const maxImage = 3_750_000

type readArguments struct {
	Path  string
	Start int `json:"start_line"`
	End   int `json:"end_line"`
}

func (s *Set) readFileTool(backends []string) Tool {
	return newTool(Tool{Name: "read_file", ReadOnly: true, Description: "Read a text file, or some of its lines, or see an image."},
		map[string]property{
			"path":       {"type": "string"},
			"start_line": described("integer", "From 1."), "end_line": described("integer", "Inclusive."),
		}, []string{"path"}, func(ctx context.Context, a readArguments) (Result, error) {
			if a.Start < 0 || a.End < 0 || a.End > 0 && a.End < a.Start {
				return Result{}, mistake("lines count from 1, and end_line can't come before start_line")
			}
			return s.onFile(backends, a.Path, func(files *workspace.Workspace, name string) (Result, error) {
				return s.readFile(ctx, files, name, a)
			})
		})
}

func (s *Set) readFile(ctx context.Context, files *workspace.Workspace, name string, a readArguments) (Result, error) {
	file, err := files.Open(name)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return Result{}, mistake("%s is a folder; list_files shows what is in it", name)
	}
	const sniffed = 512
	text := bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 64<<10)
	start, err := text.Peek(sniffed)
	kind := http.DetectContentType(start)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return Result{}, err
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, kind):
		image, err := readWhole(files, name, maxImage)
		return Result{Text: fmt.Sprintf("%s (%s, %d bytes)", name, kind, len(image)), Image: image, ImageType: kind}, err
	case bytes.IndexByte(start, 0) >= 0:
		return Result{}, mistake("%s is not text (%s); look into it with exec", name, kind)
	}
	// A whole source file is worth more than a command's output.
	return readLines(ctx, text, max(a.Start, 1), a.End, 4*s.options.MaxOutput)
}

// readLines returns whole lines that fit the room, or else the start of the first. An end of zero is the file's.
func readLines(ctx context.Context, text *bufio.Reader, first, last, room int) (Result, error) {
	var kept []byte
	number, lineStart, midLine := 1, 0, false
	for last == 0 || number <= last {
		part, err := text.ReadSlice('\n')
		if number >= first {
			kept = append(kept, part...)
		}
		switch ended := errors.Is(err, io.EOF); {
		case len(kept) > room && lineStart > 0:
			return said("%s[lines %d to %d; go on with start_line %d]", shown(string(kept[:lineStart])), first, number-1, number)
		case len(kept) > room:
			return said("%s\n[line %d goes on; see the rest of it with exec]", shown(string(utf8cut.TrimEnd(kept[:room]))), number)
		case ended && len(kept) == 0:
			if len(part) == 0 && !midLine {
				number--
			}
			if number == 0 {
				return said("(the file is empty)")
			}
			return Result{}, mistake("the file has only %d lines", number)
		case ended:
			last = -1
		case err == nil:
			number, lineStart = number+1, len(kept)
		case !errors.Is(err, bufio.ErrBufferFull):
			return Result{}, err
		}
		if midLine = err != nil; ctx.Err() != nil {
			return Result{}, ctx.Err()
		}
	}
	return Result{Text: shown(string(kept))}, nil
}
