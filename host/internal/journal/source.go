package journal

import (
	"os"
	"path/filepath"
)

// sourceInRow is the most of an exec's source that its row holds, since SQLite writes a row again with each change. A longer
// one is in a file too, whole, beside the output.
const sourceInRow = 32 << 10

func (e *Exec) sourceStart() string { return e.Source[:min(len(e.Source), sourceInRow)] }

func (j *Journal) sourceFile(key string) string { return filepath.Join(j.outputDir(key), "source") }

func (j *Journal) storeSource(e *Exec) error {
	if len(e.Source) <= sourceInRow {
		return nil
	}
	if err := os.MkdirAll(j.outputDir(e.Key), 0o700); err != nil {
		return err
	}
	return os.WriteFile(j.sourceFile(e.Key), []byte(e.Source), 0o600)
}

// loadSource leaves the start alone if there is no file: the source was no longer, or the exec has not begun.
func (j *Journal) loadSource(r *Record) {
	if len(r.Source) < sourceInRow {
		return
	}
	if whole, _ := os.ReadFile(j.sourceFile(r.Key)); len(whole) > len(r.Source) {
		r.Source = string(whole)
	}
}

func (j *Journal) storedSource(key string) int64 {
	if info, err := os.Stat(j.sourceFile(key)); err == nil {
		return info.Size()
	}
	return 0
}
