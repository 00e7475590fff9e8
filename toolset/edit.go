package toolset

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// maxEdited bounds a file that is edited, which is held in memory.
const maxEdited = 16 << 20

type editArguments struct {
	Path string
	Old  string `json:"old_text"`
	New  string `json:"new_text"`
	All  bool   `json:"replace_all"`
}

func (s *Set) editFileTool(backends []string) Tool {
	text := property{"type": "string"}
	return newTool(
		Tool{Name: "edit_file", Description: "Replace exact text in a file. old_text must occur once, unless replace_all is set."},
		map[string]property{"path": text, "old_text": text, "new_text": text, "replace_all": {"type": "boolean"}},
		[]string{"path", "old_text", "new_text"}, func(ctx context.Context, a editArguments) (Result, error) {
			if a.Old == "" {
				return Result{}, mistake("old_text is empty; to make a file, use write_file")
			}
			s.editing.Lock()
			defer s.editing.Unlock()
			return s.onFile(backends, a.Path, func(files *workspace.Workspace, name string) (Result, error) {
				content, err := readWhole(files, name, maxEdited)
				if err != nil {
					return Result{}, err
				}
				edited, report, err := edit(content, a)
				if err == nil {
					err = files.WriteFile(ctx, name, bytes.NewReader(edited), 0o644)
				}
				return Result{Text: report}, err
			})
		})
}

// edit changes no byte but those that it was asked to. The result takes the place of content in memory.
func edit(content []byte, a editArguments) (edited []byte, report string, err error) {
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		return nil, "", mistake("the file is UTF-16, and edit_file works on UTF-8; convert it with exec, or replace it with write_file")
	}
	oldText, newText := withLineEndsOf(content, a)
	first := bytes.Index(content, oldText)
	if first < 0 {
		return nil, "", mistake("old_text is not in the file; read it again, and mind the white space")
	}
	before, rest := content[:first], content[first:]
	count := bytes.Count(rest, oldText)
	switch {
	case !a.All && bytes.Contains(rest[1:], oldText): // A second one may overlap the first.
		return nil, "", mistake("old_text is in the file %d times; add the lines around the one that you mean, or set replace_all",
			max(count, 2))
	case len(content)+count*(len(newText)-len(oldText)) > maxEdited:
		return nil, "", sdk.Refuse(sdk.CodeTooLarge, "the file would be larger than %s; work on it with exec",
			host.FormatSize(maxEdited))
	}
	report = fmt.Sprintf("Replaced it at line %d%s.",
		bytes.Count(before, []byte("\n"))+1, when(count > 1, fmt.Sprintf(", and %d more", count-1)))
	return append(before, bytes.ReplaceAll(rest, oldText, newText)...), report, nil
}

// withLineEndsOf returns both texts as the file would have them, since a model writes plain line ends whichever it has.
func withLineEndsOf(content []byte, a editArguments) (oldText, newText []byte) {
	oldText, newText = []byte(a.Old), []byte(a.New)
	crlfs := bytes.Count(content, []byte("\r\n"))
	if crlfs == 0 {
		return oldText, newText
	}
	toCRLF := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
	oldCRLF := []byte(toCRLF.Replace(a.Old))
	if crlfs == bytes.Count(content, []byte("\n")) || !bytes.Contains(content, oldText) && bytes.Contains(content, oldCRLF) {
		return oldCRLF, []byte(toCRLF.Replace(a.New))
	}
	return oldText, newText
}
