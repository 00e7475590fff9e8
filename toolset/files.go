package toolset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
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
	return newTool(Tool{Name: "write_file", Idempotent: true, Description: "Create or replace a file, and make its folders."},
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

func readWhole(files fs.FS, name string, most int64) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var content bytes.Buffer
	if info, err := file.Stat(); err == nil {
		content.Grow(int(min(info.Size(), most)) + bytes.MinRead)
	}
	n, err := content.ReadFrom(io.LimitReader(file, most+1))
	if n > most {
		return nil, sdk.Refuse(sdk.CodeTooLarge, "%s is larger than %s; work on it with exec", name, host.FormatSize(most))
	}
	return content.Bytes(), err
}
