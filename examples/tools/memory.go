package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bulkhead-run/bulkhead/host"
)

const maxNotes, maxNoteBytes = 1000, 4 << 10

// memory keeps an agent's notes outside its workspace, so that they outlast a restore and no guest can rewrite them by
// hand. Each workspace has its own.
type memory struct {
	dir string
	mu  sync.Mutex
}

type note struct {
	Key  string `json:"key"`
	Text string `json:"text" jsonschema:"empty to forget the note"`
}

type topic struct {
	About string `json:"about,omitempty" jsonschema:"text that a note or its key must have"`
}

func (m *memory) tools() []host.Tool {
	return []host.Tool{
		host.NewTool("memory.remember", "Keep a note, in place of any with the same key.", m.remember),
		host.NewTool("memory.recall", "Find notes, oldest first.", m.recall),
	}
}

// file is named by a hash, since an adopted directory's name is a path.
func (m *memory) file(ctx context.Context) string {
	return filepath.Join(m.dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(host.CallerOf(ctx).Workspace))))
}

func (m *memory) load(ctx context.Context) ([]note, error) {
	notes := []note{}
	saved, err := os.ReadFile(m.file(ctx))
	if errors.Is(err, fs.ErrNotExist) {
		return notes, nil
	}
	if err == nil {
		err = json.Unmarshal(saved, &notes)
	}
	return notes, err
}

func (m *memory) recall(ctx context.Context, t topic) ([]note, error) {
	notes, err := m.load(ctx)
	return slices.DeleteFunc(notes, func(n note) bool {
		return !strings.Contains(strings.ToLower(n.Key+"\n"+n.Text), strings.ToLower(t.About))
	}), err
}

func (m *memory) remember(ctx context.Context, n note) (count int, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	notes, err := m.load(ctx)
	if err != nil {
		return 0, err
	}
	if notes = slices.DeleteFunc(notes, func(old note) bool { return old.Key == n.Key }); n.Text != "" {
		notes = append(notes, n)
	}
	if len(notes) > maxNotes || len(n.Key)+len(n.Text) > maxNoteBytes {
		return 0, fmt.Errorf("the memory holds %d notes of %d bytes each; shorten this one, or forget some", maxNotes, maxNoteBytes)
	}
	encoded, _ := json.Marshal(notes)
	file := m.file(ctx)
	if err := errors.Join(os.MkdirAll(m.dir, 0o700), os.WriteFile(file+".new", encoded, 0o600)); err != nil {
		return 0, err
	}
	return len(notes), os.Rename(file+".new", file)
}
