package cgroup

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	mountPoint = "/sys/fs/cgroup"
	// leaf is where the processes of a version 2 group go, since one with processes can't limit its children.
	leaf   = "bulkhead"
	enable = "+memory +pids"
)

// Delegation is the groups in which this process started, if it may make others below them.
type Delegation struct {
	v2   bool
	dirs [controllers]string
}

// Find returns nil if this process is not given the memory, pids and CPU controllers. It changes nothing.
func Find() *Delegation {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	return find(mountPoint, string(membership))
}

func find(root, membership string) *Delegation {
	var v1 Delegation
	var unified string
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		// A group outside this cgroup namespace has no folder here.
		if len(fields) < 3 || strings.HasPrefix(fields[2], "/..") {
			continue
		}
		if fields[1] == "" {
			unified = filepath.Join(root, fields[2])
		}
		for controller, name := range [...]string{"memory", "pids", "cpuacct"} {
			if slices.Contains(strings.Split(fields[1], ","), name) {
				v1.dirs[controller] = filepath.Join(root, name, fields[2])
			}
		}
	}
	if !slices.ContainsFunc(v1.dirs[:], func(dir string) bool { return !writable(dir) }) {
		return &v1
	}
	if filepath.Base(unified) == leaf && delegated(filepath.Dir(unified)) {
		unified = filepath.Dir(unified)
	}
	if writable(unified) && (lists(unified, "cgroup.subtree_control") ||
		lists(unified, "cgroup.controllers") && delegated(unified)) {
		return &Delegation{v2: true, dirs: [...]string{unified, unified, unified}}
	}
	return nil
}

func writable(dir string) bool {
	return dir != "" && unix.Access(dir, unix.W_OK) == nil && unix.Access(dir+"/cgroup.procs", unix.W_OK) == nil
}

func lists(dir, file string) bool {
	content, _ := os.ReadFile(filepath.Join(dir, file))
	names := strings.Fields(string(content))
	return slices.Contains(names, "memory") && slices.Contains(names, "pids")
}

// delegated looks for the mark that systemd leaves for Delegate=yes. Being able to write is not leave to rearrange.
func delegated(dir string) bool {
	return slices.ContainsFunc([]string{"user.delegate", "trusted.delegate"}, func(name string) bool {
		var value [1]byte
		_, err := unix.Getxattr(dir, name, value[:])
		return err == nil && value[0] == '1'
	})
}

// vacate moves a version 2 group's processes to a leaf below it, and passes its controllers down.
func vacate(dir string) (err error) {
	if lists(dir, "cgroup.subtree_control") {
		return nil
	}
	if err := os.MkdirAll(filepath.Join(dir, leaf), 0o755); err != nil {
		return err
	}
	for range 10 { // One may fork while the others move.
		members, _ := os.ReadFile(filepath.Join(dir, "cgroup.procs"))
		for pid := range strings.FieldsSeq(string(members)) {
			_ = os.WriteFile(filepath.Join(dir, leaf, "cgroup.procs"), []byte(pid), 0o644)
		}
		if err = passDown(dir); !errors.Is(err, unix.EBUSY) {
			break
		}
	}
	return err
}

func passDown(dir string) error {
	return os.WriteFile(filepath.Join(dir, "cgroup.subtree_control"), []byte(enable), 0o644)
}

// Names lists the groups that have been made here.
func (d *Delegation) Names() (names []string) {
	for _, dir := range slices.Compact(slices.Clone(d.dirs[:])) {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.IsDir() && !slices.Contains(names, entry.Name()) {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

// Abandoned reports whether a tree has no sandbox in it, and was made too long ago to be about to get one.
func (d *Delegation) Abandoned(name string, age time.Duration) bool {
	dir, err := os.Open(filepath.Join(d.dirs[memory], name))
	if err != nil {
		return false
	}
	defer dir.Close()
	info, err := dir.Stat()
	return err == nil && time.Since(info.ModTime()) >= age && unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
}

// Remove deletes a tree whose processes have all gone. One that doesn't exist is no error.
func (d *Delegation) Remove(name string) (err error) {
	for _, parent := range d.dirs {
		dir := filepath.Join(parent, name)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if entry.IsDir() {
				_ = unix.Rmdir(filepath.Join(dir, entry.Name())) // If it stays, so does dir.
			}
		}
		if failure := unix.Rmdir(dir); failure != nil && failure != unix.ENOENT {
			err = &fs.PathError{Op: "remove", Path: dir, Err: failure}
		}
	}
	return err
}

// Tree is one sandbox's groups.
type Tree struct {
	V2 bool
	// Dirs are for the agent's [Handle].
	Dirs [controllers]*os.File
	// Agent is the version 2 group that the agent must be started in, to be allowed to start guests in the others.
	Agent *os.File
}

// NewTree makes a tree that the given user may make groups in. If it fails, the caller must still Remove the name.
func (d *Delegation) NewTree(name string, uid int) (_ *Tree, err error) {
	t := &Tree{V2: d.v2}
	defer func() {
		if err != nil {
			t.Close()
		}
	}()
	if d.v2 {
		if err := vacate(d.dirs[memory]); err != nil {
			return nil, err
		}
	}
	for controller, parent := range d.dirs {
		if t.Dirs[controller], err = makeDir(filepath.Join(parent, name), uid); err != nil {
			return nil, err
		}
	}
	// The lock passes to the agent with the folder, and so lasts as long as the sandbox.
	if err := unix.Flock(int(t.Dirs[memory].Fd()), unix.LOCK_SH); err != nil {
		return nil, err
	}
	if !d.v2 {
		return t, nil
	}
	dir := t.Dirs[memory].Name()
	if err := errors.Join(passDown(dir), os.Chown(filepath.Join(dir, "cgroup.procs"), uid, -1)); err != nil {
		return nil, err
	}
	t.Agent, err = makeDir(filepath.Join(dir, "agent"), uid)
	return t, err
}

func makeDir(dir string, uid int) (*os.File, error) {
	if err := os.Mkdir(dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := os.Chown(dir, uid, -1); err != nil {
		return nil, err
	}
	return os.Open(dir)
}

// Close releases the tree's files.
func (t *Tree) Close() {
	for _, file := range append(t.Dirs[:], t.Agent) {
		if file != nil {
			_ = file.Close()
		}
	}
}
