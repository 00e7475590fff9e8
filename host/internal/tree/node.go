package tree

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"strings"
)

// Hash is the SHA-256 of a file's content, or the FolderHash of a folder's manifest.
type Hash = [sha256.Size]byte

// ModeBits are all of a mode that a tree records. Times, owners and set-id bits are not part of it.
const ModeBits = fs.ModeType | fs.ModePerm | fs.ModeSticky

// Node is a file, a link, a folder, or a special file that is only known to exist.
type Node struct {
	Name string
	Mode fs.FileMode
	// Size is a file's length, or for a folder that of all the files below it.
	Size int64
	Hash Hash
	// Target is a link's.
	Target string
	// Children are a folder's, in the byte order of their names.
	Children []*Node
}

// Count returns how many nodes that are not folders there are, from this one down.
func (n *Node) Count() (files int) {
	if !n.Mode.IsDir() {
		return 1
	}
	for _, child := range n.Children {
		files += child.Count()
	}
	return files
}

// The kinds in a manifest.
const (
	kindFile    = 'f'
	kindDir     = 'd'
	kindLink    = 'l'
	kindSpecial = 's'
	stickyBit   = 0o1000
)

// Manifest encodes a folder's children. Each is a kind, two bytes of permissions, and its name and a NUL; and then for
// a link its target and a NUL, and for a file or folder eight bytes of size and the hash.
func (n *Node) Manifest() []byte {
	manifest := make([]byte, 0, 64*len(n.Children))
	for _, child := range n.Children {
		kind, bits := kindOf(child.Mode), uint16(child.Mode.Perm())
		if child.Mode&fs.ModeSticky != 0 {
			bits |= stickyBit
		}
		manifest = append(append(binary.LittleEndian.AppendUint16(append(manifest, kind), bits), child.Name...), 0)
		switch kind {
		case kindLink:
			manifest = append(append(manifest, child.Target...), 0)
		case kindFile, kindDir:
			manifest = append(binary.LittleEndian.AppendUint64(manifest, uint64(child.Size)), child.Hash[:]...)
		}
	}
	return manifest
}

func kindOf(mode fs.FileMode) byte {
	switch mode.Type() {
	case 0:
		return kindFile
	case fs.ModeDir:
		return kindDir
	case fs.ModeSymlink:
		return kindLink
	default:
		return kindSpecial
	}
}

// recorded returns the part of a mode that a manifest would give back.
func recorded(mode fs.FileMode) fs.FileMode {
	switch kindOf(mode) {
	case kindLink:
		return fs.ModeSymlink
	case kindSpecial:
		return fs.ModeIrregular
	default:
		return mode & ModeBits
	}
}

var errManifest = errors.New("a folder's manifest is damaged")

// ParseManifest returns a folder's children, without theirs.
func ParseManifest(manifest []byte) (children []*Node, err error) {
	text := func() (string, bool) {
		before, after, found := bytes.Cut(manifest, []byte{0})
		manifest = after
		return string(before), found
	}
	for len(manifest) > 3 {
		kind, bits := manifest[0], binary.LittleEndian.Uint16(manifest[1:])
		child := &Node{Mode: fs.FileMode(bits).Perm()}
		if bits&stickyBit != 0 {
			child.Mode |= fs.ModeSticky
		}
		manifest = manifest[3:]
		var ok bool
		switch child.Name, ok = text(); {
		case kind == kindLink:
			child.Mode = fs.ModeSymlink
			child.Target, ok = text()
		case kind == kindSpecial:
			child.Mode = fs.ModeIrregular
		case len(manifest) < 8+sha256.Size:
			ok = false
		default:
			if kind == kindDir {
				child.Mode |= fs.ModeDir
			}
			child.Size, child.Hash = int64(binary.LittleEndian.Uint64(manifest)), Hash(manifest[8:])
			manifest = manifest[8+sha256.Size:]
		}
		if !ok || child.Name == "" || child.Name == "." || child.Name == ".." || strings.Contains(child.Name, "/") {
			return nil, errManifest
		}
		children = append(children, child)
	}
	if len(manifest) > 0 {
		return nil, errManifest
	}
	return children, nil
}
