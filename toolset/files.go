package toolset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bulkhead-run/bulkhead/host"
	"github.com/bulkhead-run/bulkhead/host/workspace"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// maxEdited bounds a file that is edited, which is held in memory.
const maxEdited = 16 << 20

func (s *Set) workspace() *workspace.Workspace {
	if s.options.Dir != "" {
		return s.host.Directory(s.options.Dir)
	}
	return s.host.Workspace(s.options.Workspace)
}

// filesOf returns the backends through whose mounts the file tools may work. One that asks before every exec is not among
// them, since the file tools don't ask.
func (s *Set) filesOf(access ...sdk.Access) (ids []string) {
	for _, b := range s.backends {
		security := b.Capabilities.Security
		if b.Problem == nil && security.Filesystem != nil && *security.Filesystem && slices.Contains(access, security.Access) &&
			!slices.Contains(b.Approve, host.ApproveExec) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

func (s *Set) fileTools() (tools []Tool) {
	if readers := s.filesOf(sdk.AccessRead, sdk.AccessWrite); len(readers) > 0 {
		tools = append(tools, s.readFileTool(readers), s.listFilesTool(readers))
	}
	if writers := s.filesOf(sdk.AccessWrite); len(writers) > 0 {
		tools = append(tools, s.writeFileTool(writers), s.editFileTool(writers))
	}
	return tools
}

// onFile runs do on a path as the first of the backends sees it that is not kept from it.
func (s *Set) onFile(backends []string, name string, do func(files *workspace.Workspace, name string) (Result, error)) (Result, error) {
	if rest, ok := strings.CutPrefix(name+"/", "~/"); ok {
		name = path.Join(sdk.HomeDir, rest)
	}
	if name = path.Clean(name); !path.IsAbs(name) {
		name = path.Join(sdk.WorkspaceDir, name)
	}
	var first error
	for _, id := range backends {
		result, err := do(s.workspace().SeenBy(id), name)
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, syscall.EROFS) {
			return result, err
		}
		first = cmp.Or(first, err)
	}
	return Result{}, first
}

func (s *Set) writeFileTool(backends []string) Tool {
	type arguments struct{ Path, Content string }
	return newTool(Tool{Name: "write_file", Description: "Create or replace a file, and make its folders."},
		map[string]property{"path": {"type": "string"}, "content": {"type": "string"}}, []string{"path", "content"},
		func(ctx context.Context, a arguments) (Result, error) {
			s.editing.Lock()
			defer s.editing.Unlock()
			return s.onFile(backends, a.Path, func(files *workspace.Workspace, name string) (Result, error) {
				if err := files.WriteFile(ctx, name, strings.NewReader(a.Content), 0o644); err != nil {
					return Result{}, err
				}
				return said("Wrote %d bytes to %s.", len(a.Content), name)
			})
		})
}

type editArguments struct {
	Path string
	Old  string `json:"old_text"`
	New  string `json:"new_text"`
	All  bool   `json:"replace_all"`
}

func (s *Set) editFileTool(backends []string) Tool {
	return newTool(Tool{Name: "edit_file", Description: "Replace exact text in a file. old_text must occur once, unless replace_all is set."},
		map[string]property{
			"path": {"type": "string"}, "old_text": {"type": "string"}, "new_text": {"type": "string"}, "replace_all": {"type": "boolean"},
		}, []string{"path", "old_text", "new_text"}, func(ctx context.Context, a editArguments) (Result, error) {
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

func readWhole(files fs.FS, name string, most int64) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, most+1))
	if int64(len(content)) > most {
		return nil, sdk.Refuse(sdk.CodeTooLarge, "%s is larger than %s; work on it with exec", name, host.FormatSize(most))
	}
	return content, err
}

// edit changes no byte but those that it was asked to.
func edit(content []byte, a editArguments) (edited []byte, report string, err error) {
	if bytes.HasPrefix(content, []byte("\xff\xfe")) || bytes.HasPrefix(content, []byte("\xfe\xff")) {
		return nil, "", mistake("the file is UTF-16, and edit_file works on UTF-8; convert it with exec, or replace it with write_file")
	}
	// A model writes plain line ends, whichever the file has.
	lines := bytes.Count(content, []byte("\n"))
	if crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n"); lines > 0 && bytes.Count(content, []byte("\r\n")) == lines ||
		!bytes.Contains(content, []byte(a.Old)) && bytes.Contains(content, []byte(crlf.Replace(a.Old))) {
		a.Old, a.New = crlf.Replace(a.Old), crlf.Replace(a.New)
	}
	first, count := bytes.Index(content, []byte(a.Old)), bytes.Count(content, []byte(a.Old))
	switch {
	case count == 0:
		return nil, "", mistake("old_text is not in the file; read it again, and mind the white space")
	case !a.All && bytes.LastIndex(content, []byte(a.Old)) != first:
		return nil, "", mistake("old_text is in the file %d times; add the lines around the one that you mean, or set replace_all", max(count, 2))
	case len(content)+count*(len(a.New)-len(a.Old)) > maxEdited:
		return nil, "", sdk.Refuse(sdk.CodeTooLarge, "the file would be larger than %s; work on it with exec", host.FormatSize(maxEdited))
	}
	report = fmt.Sprintf("Replaced it at line %d", bytes.Count(content[:first], []byte("\n"))+1)
	return bytes.ReplaceAll(content, []byte(a.Old), []byte(a.New)), report + when(count > 1, fmt.Sprintf(", and %d more", count-1)) + ".", nil
}
