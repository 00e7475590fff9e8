package tree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// Scanner reads a view.
type Scanner struct {
	*View
	Stamps *Stamps
	// Read, if set, is shown each small file that had to be read, while its content is at hand.
	Read func(hash Hash, content []byte) error
	// Progress, if set, is told of each file. Like Read, it is called from several goroutines.
	Progress func(size int64)
}

// smallFile is the most that is held in memory.
const smallFile = 256 << 10

var buffers = sync.Pool{New: func() any { return new([smallFile]byte) }}

// Scan returns the tree of the whole view. What vanishes meanwhile is left out.
func (s *Scanner) Scan(ctx context.Context) (*Node, error) {
	root := &Node{Mode: fs.ModeDir}
	spare := make(chan struct{}, 8*runtime.GOMAXPROCS(0)) // Most will be waiting for their own subfolders.
	if err := s.scanDir(ctx, spare, ".", root); err != nil {
		return nil, err
	}
	s.Stamps.save()
	return root, nil
}

// scanDir hands a subfolder to another goroutine while there is a spare one.
func (s *Scanner) scanDir(ctx context.Context, spare chan struct{}, dir string, node *Node) error {
	entries, err := s.List(dir)
	if err != nil {
		return err
	}
	var others errgroup.Group
	nodes := make([]Node, len(entries))
	node.Children = make([]*Node, len(entries))
	scan := func(i int) error {
		err := s.scanEntry(ctx, spare, Join(dir, entries[i].Name()), entries[i], &nodes[i])
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		node.Children[i] = &nodes[i]
		return err
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if entries[i].IsDir() {
			select {
			case spare <- struct{}{}:
				others.Go(func() error { defer func() { <-spare }(); return scan(i) })
				continue
			default:
			}
		}
		err = scan(i)
	}
	if err := cmp.Or(others.Wait(), err, ctx.Err()); err != nil {
		return err
	}
	node.Children = slices.DeleteFunc(node.Children, func(child *Node) bool { return child == nil })
	node.Seal()
	return nil
}

// Seal works out a folder's size and hash from its children's.
func (n *Node) Seal() {
	n.Size = 0
	for _, child := range n.Children {
		n.Size += child.Size
	}
	n.Hash = FolderHash(sha256.Sum256(n.Manifest()))
}

// FolderHash turns the SHA-256 of a manifest into its folder's hash. The two differ, so that a guest can't write a file
// that passes for a folder whose content is stored.
func FolderHash(sum Hash) Hash {
	for i := range sum {
		sum[i] = ^sum[i]
	}
	return sum
}

func (s *Scanner) scanEntry(ctx context.Context, spare chan struct{}, name string, info *confined.Info, node *Node) (err error) {
	node.Name, node.Mode = info.Name(), recorded(info.Mode())
	switch kindOf(node.Mode) {
	case kindDir:
		defer s.Files.OpenUp(name, info, 0o500)()
		return s.scanDir(ctx, spare, name, node)
	case kindLink:
		node.Target, err = s.Files.Readlink(name)
	case kindFile:
		node.Hash, node.Size, err = s.hash(ctx, name, info)
		if s.Progress != nil {
			s.Progress(node.Size)
		}
	}
	return err
}

func (s *Scanner) hash(ctx context.Context, name string, info *confined.Info) (hash Hash, size int64, err error) {
	if hash, ok := s.Stamps.lookUp(info); ok {
		return hash, info.Size(), nil
	}
	file, err := s.Open(name, info)
	if err != nil {
		return hash, 0, err
	}
	defer file.Close()
	buf := buffers.Get().(*[smallFile]byte)
	defer buffers.Put(buf)

	n, err := io.ReadFull(file, buf[:])
	switch err {
	case io.EOF, io.ErrUnexpectedEOF:
		if hash, size, err = sha256.Sum256(buf[:n]), int64(n), nil; s.Read != nil {
			err = s.Read(hash, buf[:n])
		}
	case nil:
		hasher := sha256.New()
		hasher.Write(buf[:])
		size, err = io.CopyBuffer(hasher, Interruptible(ctx, file), buf[:])
		hash, size = Hash(hasher.Sum(nil)), size+smallFile
	}
	if err == nil && size == info.Size() {
		s.Stamps.add(info, hash)
	}
	return hash, size, err
}

// Interruptible returns a reader that fails once ctx has ended.
func Interruptible(ctx context.Context, r io.Reader) io.Reader { return interruptible{ctx, r} }

type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.r.Read(p)
}
