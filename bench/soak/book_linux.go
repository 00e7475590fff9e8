package main

import (
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/bulkhead-run/bulkhead/host"
)

// book is what a workspace must hold, going by the results that its callers were given.
type book struct {
	name string

	mu sync.Mutex
	// ran has each exec that was sent, and is true if its result proves that it entered itself in the ledger.
	ran map[string]bool
	// notes has each file that a caller may have written, and its content unless a write was cut short.
	notes map[string]string
}

func newBook(name string) *book {
	return &book{name: name, ran: map[string]bool{}, notes: map[string]string{}}
}

func (b *book) clear() {
	clear(b.ran)
	clear(b.notes)
}

func (b *book) note(file string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.notes[file]
}

func (b *book) setNote(file, content string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.notes[file] = content
}

func (b *book) enter(j *job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.ran[j.id] = j.result.ExitCode != nil || j.result.Stdout != ""
	switch {
	case j.kind == write && j.result.Status == host.Completed:
		b.notes[j.file] = j.signature()
	case j.kind == write:
		b.notes[j.file] = ""
	}
}

// audit compares the workspace with the book. No exec may be running.
func (b *book) audit(workspace fs.FS, f *findings) {
	content := func(name string) string {
		data, err := fs.ReadFile(workspace, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			f.fault(lostWrite, "%s: %v", b.name, err)
		}
		return string(data)
	}
	b.auditLedger(content(ledgerFile), f)
	b.notes[nameFile] = b.name + "\n"
	for file, want := range b.notes {
		switch got := content(file); {
		case namesAnother(got, b.name):
			f.fault(crossed, "%s of %s holds %.80q", file, b.name, got)
		case want != "" && got != want:
			f.fault(lostWrite, "%s of %s holds %.80q, not %q", file, b.name, got, want)
		}
	}
	err := fs.WalkDir(workspace, ".", func(name string, _ fs.DirEntry, err error) error {
		if _, known := b.notes[name]; !known && name != "." && name != workDir && name != ledgerFile {
			f.fault(crossed, "%s has %s, which nothing there made", b.name, name)
		}
		return err
	})
	if err != nil {
		f.fault(lostWrite, "%s: %v", b.name, err)
	}
}

func (b *book) auditLedger(ledger string, f *findings) {
	entries := map[string]int{}
	for id := range strings.FieldsSeq(ledger) {
		entries[id]++
		if _, sent := b.ran[id]; !sent {
			f.fault(crossed, "%.80q ran in %s, and was not sent there in this round", id, b.name)
		} else if entries[id] == 2 {
			f.fault(ranTwice, "%s ran twice in %s", id, b.name)
		}
	}
	for id, proven := range b.ran {
		if proven && entries[id] == 0 {
			f.fault(lostWrite, "%s is missing from the ledger of %s", id, b.name)
		}
	}
}

// namesAnother reports whether a text has the whole name of a workspace other than own.
func namesAnother(text, own string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		if strings.HasPrefix(word, "ws-") && !strings.HasPrefix(own, word) {
			return true
		}
	}
	return false
}
