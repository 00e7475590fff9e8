// Package datadir lays out the data directory, which several hosts may use at once, and tells the living from the dead.
//
//	lock            held while a host joins or sets up the database
//	bulkhead.db     all that is not files
//	hosts/ID        locked for as long as that host lives
//	run/ID/         that host's journal spools and its workers' private folders
//	output/KEY/     an exec's output and source, if they are too long for its record
//	capacity/NAME/  a capacity pool's slots and queue
//	workspaces/ID/  a workspace's folders
package datadir

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Dir is one host's membership of a data directory.
type Dir struct {
	// Path is absolute and holds no link.
	Path  string
	Owner sdk.Owner
	alive *flock.Flock
}

// Default returns the directory for a host that names none.
func Default() (string, error) {
	if dir := os.Getenv("BULKHEAD_DATA"); dir != "" {
		return dir, nil
	}
	state, err := stateDir()
	if err != nil {
		return "", fmt.Errorf("%w; name a data directory with --data or BULKHEAD_DATA", err)
	}
	return filepath.Join(state, "bulkhead"), nil
}

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

// Join makes the directory if need be, and enters a new host in it.
func Join(path string) (*Dir, error) {
	path, err := makePrivate(path)
	if err != nil {
		return nil, err
	}
	machine, _ := os.Hostname()
	installation := sha256.Sum256([]byte(machine + "\x00" + path))
	d := &Dir{Path: path, Owner: sdk.Owner{
		Installation: hex.EncodeToString(installation[:8]), Host: NewID(), LocksDir: filepath.Join(path, "hosts"),
	}}
	d.alive = flock.New(filepath.Join(d.Owner.LocksDir, d.Owner.Host))
	// Between making its file and locking it, a host would look dead.
	err = d.Alone(func() error {
		if err := os.MkdirAll(d.Owner.LocksDir, 0o700); err != nil {
			return err
		}
		if err := d.alive.Lock(); err != nil {
			return err
		}
		return os.MkdirAll(d.RunDir(), 0o700)
	})
	if err != nil {
		return nil, errors.Join(err, d.alive.Close())
	}
	return d, nil
}

func makePrivate(path string) (string, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if err := checkOwner(path, info); err != nil {
		return "", err
	}
	if info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		if err := os.Chmod(path, 0o700); err != nil {
			return "", err
		}
	}
	return Resolve(path)
}

// Alone runs do while no other host joins or does the same.
func (d *Dir) Alone(do func() error) error {
	lock := flock.New(filepath.Join(d.Path, "lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

// Database returns the path of the SQLite file.
func (d *Dir) Database() string { return filepath.Join(d.Path, "bulkhead.db") }

// Workspaces returns the folder that holds them all.
func (d *Dir) Workspaces() string { return filepath.Join(d.Path, "workspaces") }

// Output returns the folder that holds long output.
func (d *Dir) Output() string { return filepath.Join(d.Path, "output") }

// Capacity returns the folder of a capacity pool.
func (d *Dir) Capacity(name string) string { return filepath.Join(d.Path, "capacity", name) }

// Hosts lists those that have joined and not yet left or been reaped.
func (d *Dir) Hosts() (hosts []string, err error) {
	entries, err := os.ReadDir(d.Owner.LocksDir)
	for _, entry := range entries {
		hosts = append(hosts, entry.Name())
	}
	return hosts, err
}

// RunDir returns this host's scratch folder.
func (d *Dir) RunDir() string { return d.RunDirOf(d.Owner.Host) }

// RunDirOf returns any host's scratch folder.
func (d *Dir) RunDirOf(host string) string { return filepath.Join(d.Path, "run", host) }

// Reap calls settle for each host that died, and then removes what it left.
func (d *Dir) Reap(settle func(host string) error) error {
	return d.Alone(func() error {
		hosts, err := d.Hosts()
		for _, host := range hosts {
			if d.Owner.Gone(host) {
				if err := settle(host); err != nil {
					return err
				}
				d.forget(host)
			}
		}
		return err
	})
}

// forget leaves the host's file while anything else of it remains, so that a later host tries again.
func (d *Dir) forget(host string) {
	if os.RemoveAll(d.RunDirOf(host)) == nil {
		_ = os.Remove(filepath.Join(d.Owner.LocksDir, host))
	}
}

// Leave ends the membership. A host that has not settled all its execs stays entered, for another to reap.
func (d *Dir) Leave(settled bool) error {
	err := d.alive.Close()
	if settled {
		d.forget(d.Owner.Host)
	}
	return err
}

// NewID returns an id that is never returned again. Later ids sort after earlier ones.
func NewID() string {
	var id [15]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMicro())<<8)
	_, _ = rand.Read(id[7:]) // It never fails.
	return idEncoding.EncodeToString(id[:])
}

var idEncoding = base32.NewEncoding("0123456789abcdefghjkmnpqrstvwxyz")
