// Package wire is what a plugin and its agent say on a channel. A channel's first record says what it is for:
//
//	Hello              → Welcome or Failure
//	Exec, Source, Input, then standard input as plain bytes
//	                   → any Stdout, Stderr and Value, then Result or Failure; an interrupt cancels
//	Dial               → Connected or Failure, then plain bytes both ways
//	Survey or Mirror   → Ports
//
// The agent opens a channel for one thing only:
//
//	Accepted, then plain bytes both ways
package wire

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"time"
)

// Version changes whenever an older agent would misread a plugin.
const Version = 3

// Kind says what a record holds.
type Kind byte

// The kinds of record. Those with a type of the same name hold it as JSON, Failure holds text, and the rest bytes.
const (
	KindHello Kind = iota + 1
	KindWelcome
	KindFailure
	KindExec
	KindSource
	KindInput
	KindStdout
	KindStderr
	KindValue
	KindResult
	KindDial
	KindConnected
	KindSurvey
	KindMirror
	KindPorts
	KindAccepted
)

const (
	// HeaderSize is the room that a record's kind and length take.
	HeaderSize = 5
	maxRecord  = 32 << 20
)

// Hello sets the agent up, once.
type Hello struct {
	Version int
	// Commands are the ways to run a guest. The agent keeps the first whose program it finds.
	Commands [][]string
	// Path lists folders to search before those of the agent's own PATH.
	Path []string
	// Env holds the guests' defaults, which go over the agent's own variables.
	Env    []string
	Mounts []Mount
	// MaxLandlock, if set, is the newest version of Landlock that the agent may use.
	MaxLandlock *int
}

// Mount is a folder that guests are given.
type Mount struct {
	Path string
	// Metered says that guests can write to it, and that no earlier such mount is known to be on the same disk.
	Metered bool
}

// Welcome answers Hello.
type Welcome struct {
	// Program is the path of what runs guests.
	Program string
	// Separates says that execs can't reach into each other's processes. Otherwise the agent runs one at a time.
	Separates bool
	// Mounts has an entry for each in Hello.
	Mounts []MountState
}

// MountState is how a folder looks from inside.
type MountState struct {
	Modified time.Time
	Writable bool
}

// Exec starts a guest. Cwd and Env are bytes because they need not be UTF-8.
type Exec struct {
	Cwd []byte
	Env [][]byte
	// Callable gives the guest its input on descriptor 4 and takes its value from 5. The source is always on 3.
	Callable bool
	// HasStdin is false if standard input is known to be empty.
	HasStdin bool
	Limits   Limits
	// Token lets the guest through the door.
	Token string
	// Network says that the door is a proxy for it, and Authority is what it must then trust.
	Network   bool
	Authority []byte `json:",omitempty"`
}

// Limits are the budgets that the agent holds. Zero means none.
type Limits struct {
	CPU                     time.Duration
	Memory, Disk, Processes int64
}

// The values of Result.Limit.
const (
	LimitCPU       = "cpu"
	LimitMemory    = "memory"
	LimitDisk      = "disk"
	LimitProcesses = "processes"
)

// Result is how a guest ended.
type Result struct {
	ExitCode   int
	Limit      string
	CPU        time.Duration
	PeakMemory int64
	Leftovers  []string
	// Teardown says what could not be ended.
	Teardown string
	// FilesQuiet says that the sandbox's copy of the files has no change to fetch.
	FilesQuiet bool
}

// Dial connects to a port on the sandbox's loopback.
type Dial struct {
	Port int
}

// Ports are on the sandbox's loopback. A Survey is answered with those where guests listen. A Mirror lists those where
// the agent is to listen from now on, and is answered with those where it does.
type Ports []int

// MaxPorts is the most that answer a Survey.
const MaxPorts = 256

// Accepted is a connection that a guest made to a port where the agent listens.
type Accepted struct {
	Port int
}

// The door is where guests reach the gateway, as an HTTP proxy, and the host's tools. The kit's scripts know these too.
const (
	// DoorPort is on 127.0.0.1, above the ports that Linux hands out.
	DoorPort = 64128
	// DoorVariable holds the port and the exec's token, with a colon between.
	DoorVariable = "BULKHEAD_DOOR"
	// ToolGreeting, the token and a newline start a tool command. Then come fields that each end with a NUL: the number of
	// words, the words, and standard input if the last word is "-" or else nothing. The reply is the exit status and
	// standard error as such fields, and then standard output.
	ToolGreeting = "tool "
)

// Seal fills in the header of a record whose payload is already in place after it.
func Seal(kind Kind, record []byte) []byte {
	record[0] = byte(kind)
	binary.BigEndian.PutUint32(record[1:], uint32(len(record)-HeaderSize))
	return record
}

// Append adds a record of bytes.
func Append[T string | []byte](records []byte, kind Kind, payload T) []byte {
	start := len(records)
	records = append(append(records, make([]byte, HeaderSize)...), payload...)
	Seal(kind, records[start:])
	return records
}

// Encode returns a record that holds one of this package's types.
func Encode(kind Kind, message any) []byte {
	payload, _ := json.Marshal(message) // None of the types can fail.
	return Append(nil, kind, payload)
}

// Failure is an error that the peer reported.
type Failure string

func (f Failure) Error() string { return string(f) }

// Reader reads records, and nothing past the last one asked for.
type Reader struct {
	From io.Reader
	// Limit, unless zero, lowers the size that a record may have.
	Limit uint32
	buf   []byte
}

// Next returns a record, which is valid until the next call. A Failure record is returned as an error.
func (r *Reader) Next() (Kind, []byte, error) {
	var header [HeaderSize]byte
	if _, err := io.ReadFull(r.From, header[:]); err != nil {
		return 0, nil, err
	}
	kind, size := Kind(header[0]), binary.BigEndian.Uint32(header[1:])
	if size > cmp.Or(r.Limit, maxRecord) {
		return 0, nil, fmt.Errorf("a record of %d bytes is too large", size)
	}
	if int(size) > cap(r.buf) {
		r.buf = make([]byte, size)
	}
	payload := r.buf[:size]
	if _, err := io.ReadFull(r.From, payload); err != nil {
		return 0, nil, err
	}
	if kind == KindFailure {
		return 0, nil, Failure(payload)
	}
	return kind, payload, nil
}

// Expect is Next for when only one kind may come.
func (r *Reader) Expect(want Kind) ([]byte, error) {
	kind, payload, err := r.Next()
	if err == nil && kind != want {
		err = fmt.Errorf("got a record of kind %d, not %d", kind, want)
	}
	return payload, err
}
