// Package snapshot keeps the past states of one workspace's files, and brings them back.
//
// A file's content and a folder's manifest are objects, each stored once under its SHA-256. A snapshot appends those
// that are new to one pack, syncs it, and only then records them and itself in the database.
package snapshot

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
	"github.com/bulkhead-run/bulkhead/host/internal/tree"
	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Snapshot is one state of a workspace's files.
type Snapshot struct {
	// ID comes from the content, so the same files always have the same one.
	ID string `json:"id"`
	// Taken is the last time that the files were found so.
	Taken time.Time `json:"taken"`
	// Automatic is set if only a restore or an atomic exec asked for it.
	Automatic bool  `json:"automatic"`
	Files     int   `json:"files"`
	Size      int64 `json:"size"`

	root tree.Hash
}

// Store is one workspace's snapshots, for one goroutine, until Close.
type Store struct {
	db        *database.DB
	workspace string
	dir       string
	lock      *flock.Flock
	packs     map[string]*os.File
}

// Open waits until the store can be read or, if writing is set, changed.
func Open(ctx context.Context, db *database.DB, workspace, dir string, writing bool) (*Store, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &Store{db: db, workspace: workspace, dir: dir, lock: flock.New(filepath.Join(dir, "lock")), packs: map[string]*os.File{}}
	take := s.lock.TryRLockContext
	if writing {
		take = s.lock.TryLockContext
	}
	if _, err := take(ctx, 5*time.Millisecond); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close lets others in.
func (s *Store) Close() {
	s.closePacks()
	_ = s.lock.Close()
}

// List returns the snapshots, oldest first.
func (s *Store) List() (snapshots []Snapshot, err error) {
	err = s.db.Query(func(row database.Row) {
		snapshots = append(snapshots, Snapshot{
			ID: row.ColumnText(0), root: tree.Hash(row.ColumnRawBlob(1)), Taken: time.UnixMicro(row.ColumnInt64(2)),
			Automatic: row.ColumnBool(3), Files: row.ColumnInt(4), Size: row.ColumnInt64(5),
		})
	}, "SELECT id, root, taken, automatic, files, size FROM snapshots WHERE workspace = ? ORDER BY taken", s.workspace)
	return snapshots, err
}

// Load returns a snapshot's whole tree.
func (s *Store) Load(id string) (*tree.Node, error) {
	snapshots, err := s.List()
	if err != nil {
		return nil, err
	}
	for _, snapshot := range snapshots {
		if snapshot.ID == id {
			root := &tree.Node{Mode: fs.ModeDir, Hash: snapshot.root, Size: snapshot.Size}
			return root, s.walk(root, func(*tree.Node) bool { return true })
		}
	}
	return nil, sdk.Refuse(sdk.CodeNotFound,
		"this workspace has no snapshot %.80q, or it was pruned; 'bulkhead workspace snapshots' lists those that it has", id)
}

// walk loads the children of each folder that enter accepts.
func (s *Store) walk(node *tree.Node, enter func(*tree.Node) bool) error {
	if !enter(node) || !node.Mode.IsDir() {
		return nil
	}
	content, err := s.Content(node)
	if err != nil {
		return err
	}
	manifest, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	if node.Children, err = tree.ParseManifest(manifest); err != nil {
		return err
	}
	for _, child := range node.Children {
		if err := s.walk(child, enter); err != nil {
			return err
		}
	}
	return nil
}

// Take records the files as they are, in at most room bytes, and returns once that is on the disk. It also returns the
// tree and how much it stored.
func (s *Store) Take(ctx context.Context, scanner *tree.Scanner, automatic bool, room int64) (Snapshot, *tree.Node, int64, error) {
	pack, err := s.newPack(room)
	if err != nil {
		return Snapshot{}, nil, 0, err
	}
	defer pack.abandon()
	scanner.Read = pack.keep
	defer func() { scanner.Read = nil }()
	root, err := scanner.Scan(ctx)
	if err == nil {
		err = s.complete(ctx, scanner, pack, ".", root)
	}
	if err != nil {
		return Snapshot{}, nil, 0, err
	}
	snapshot := Snapshot{
		ID: hex.EncodeToString(root.Hash[:12]), Taken: time.Now(), Automatic: automatic, Files: root.Count(), Size: root.Size,
	}
	err = pack.commit(func(tx *database.Tx) error {
		return tx.Query(func(row database.Row) { snapshot.Automatic = row.ColumnBool(0) },
			`INSERT INTO snapshots (workspace, id, root, taken, automatic, files, size) VALUES (?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET taken = excluded.taken, automatic = automatic AND excluded.automatic RETURNING automatic`,
			s.workspace, snapshot.ID, root.Hash[:], snapshot.Taken.UnixMicro(), automatic, snapshot.Files, snapshot.Size)
	})
	return snapshot, root, pack.size, err
}

// complete stores what the scan did not: manifests, large files, and files that it knew without reading them. A folder
// that is stored has all below it stored, so an unchanged one costs a single query.
func (s *Store) complete(ctx context.Context, scanner *tree.Scanner, pack *packWriter, name string, node *tree.Node) error {
	if !node.Mode.IsDir() && !node.Mode.IsRegular() {
		return nil
	}
	if has, err := pack.has(node.Hash); has || err != nil {
		return err
	}
	info, err := scanner.Files.Lstat(name)
	if err != nil {
		return err
	}
	if node.Mode.IsRegular() {
		return storeFile(ctx, scanner, pack, name, info, node)
	}
	defer scanner.Files.OpenUp(name, info, 0o500)()
	kept := node.Children[:0]
	for _, child := range node.Children {
		switch err := s.complete(ctx, scanner, pack, tree.Join(name, child.Name), child); {
		case err == nil:
			kept = append(kept, child)
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
	}
	node.Children = kept
	node.Seal()
	return pack.keep(node.Hash, node.Manifest())
}

// storeFile takes the file as it is now, should a running exec have changed it since the scan.
func storeFile(ctx context.Context, scanner *tree.Scanner, pack *packWriter, name string, info *confined.Info, node *tree.Node) error {
	file, err := scanner.Open(name, info)
	if err != nil {
		return err
	}
	defer file.Close()
	at, err := pack.add(func(to io.Writer) (tree.Hash, error) {
		hasher := sha256.New()
		_, err := io.Copy(io.MultiWriter(hasher, to), tree.Interruptible(ctx, file))
		node.Hash = tree.Hash(hasher.Sum(nil))
		return node.Hash, err
	})
	node.Size = at.size
	return err
}
