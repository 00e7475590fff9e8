package database

import (
	"path/filepath"
	"testing"
)

func TestEveryConnectionHasTheSettingsThatDurabilityNeeds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	for _, opening := range []string{"new", "existing"} {
		db, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "1", "fullfsync": "1"} {
			var got string
			if err := db.Query(func(row Row) { got = row.ColumnText(0) }, "PRAGMA "+pragma); err != nil || got != want {
				t.Errorf("%s: %s is %q (%v), want %q", opening, pragma, got, err, want)
			}
		}
		db.Close()
	}
}
