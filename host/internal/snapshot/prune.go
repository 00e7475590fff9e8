package snapshot

import (
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
)

// KeptAutomatic is how many automatic snapshots are kept, besides those that were asked for.
const KeptAutomatic = 10

// Prune keeps the newest snapshots, so many of those asked for and KeptAutomatic of the others, and gives back the
// space that only the rest needed. It reports whether there was any.
func (s *Store) Prune(keep int) (pruned bool, err error) {
	snapshots, err := s.List()
	if err != nil {
		return false, err
	}
	room := map[bool]int{false: keep, true: KeptAutomatic}
	var kept, dropped []Snapshot
	for _, snapshot := range slices.Backward(snapshots) {
		if room[snapshot.Automatic]--; room[snapshot.Automatic] >= 0 {
			kept = append(kept, snapshot)
		} else {
			dropped = append(dropped, snapshot)
		}
	}
	if len(dropped) > 0 {
		err = s.drop(dropped, kept)
	}
	pruned, removeErr := s.removeUnusedPacks()
	return pruned, errors.Join(err, removeErr)
}

func (s *Store) drop(dropped, kept []Snapshot) error {
	needed := map[tree.Hash]bool{}
	for _, snapshot := range kept {
		err := s.walk(&tree.Node{Mode: fs.ModeDir, Hash: snapshot.root}, func(node *tree.Node) bool {
			seen := needed[node.Hash]
			needed[node.Hash] = true
			return !seen
		})
		if err != nil {
			return err
		}
	}
	var unneeded []tree.Hash
	live := map[string]map[tree.Hash]location{}
	err := s.db.Query(func(row database.Row) {
		hash, at := tree.Hash(row.ColumnRawBlob(0)), location{row.ColumnText(1), row.ColumnInt64(2), row.ColumnInt64(3)}
		switch {
		case !needed[hash]:
			unneeded = append(unneeded, hash)
		case live[at.pack] == nil:
			live[at.pack] = map[tree.Hash]location{hash: at}
		default:
			live[at.pack][hash] = at
		}
	}, "SELECT hash, pack, start, size FROM objects WHERE workspace = ?", s.workspace)
	if err != nil {
		return err
	}
	err = s.db.SyncedTransaction(func(tx *database.Tx) (err error) {
		for _, snapshot := range dropped {
			err = errors.Join(err, tx.Exec("DELETE FROM snapshots WHERE workspace = ? AND id = ?", s.workspace, snapshot.ID))
		}
		for i := 0; i < len(unneeded) && err == nil; i++ {
			err = tx.Exec("DELETE FROM objects WHERE workspace = ? AND hash = ?", s.workspace, unneeded[i][:])
		}
		return err
	})
	if err != nil {
		return err
	}
	// Without room to repack, the packs that are wholly unused can still go.
	return errors.Join(s.repack(live), s.db.Exec(
		"DELETE FROM packs WHERE workspace = ?1 AND name NOT IN (SELECT pack FROM objects WHERE workspace = ?1)", s.workspace))
}

// repack moves what is still needed out of the packs that are mostly not.
func (s *Store) repack(live map[string]map[tree.Hash]location) error {
	pack, err := s.newPack(math.MaxInt64)
	if err != nil {
		return err
	}
	defer pack.abandon()
	for name, objects := range live {
		var size int64
		for _, at := range objects {
			size += at.size
		}
		if info, err := os.Stat(s.packPath(name)); err != nil || size*2 >= info.Size() {
			continue
		}
		for hash, at := range objects {
			_, err := pack.add(func(to io.Writer) (tree.Hash, error) {
				content, err := s.section(at)
				if err == nil {
					_, err = io.Copy(to, content)
				}
				return hash, err
			})
			if err != nil {
				return err
			}
		}
	}
	if len(pack.added) == 0 {
		return nil
	}
	return pack.commit(func(*database.Tx) error { return nil })
}

// removeUnusedPacks also takes those that a host was writing when it died.
func (s *Store) removeUnusedPacks() (removed bool, err error) {
	used := map[string]bool{}
	err = s.db.Query(func(row database.Row) { used[row.ColumnText(0)] = true }, "SELECT name FROM packs WHERE workspace = ?", s.workspace)
	if err != nil {
		return false, err
	}
	entries, _ := os.ReadDir(s.packPath(""))
	for _, entry := range entries {
		if !used[entry.Name()] {
			removed, err = true, errors.Join(err, os.Remove(s.packPath(entry.Name())))
		}
	}
	return removed, err
}
