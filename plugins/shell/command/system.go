package command

import (
	"context"
	"io"
	"io/fs"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/confined"
)

// System is all that a command can reach.
type System interface {
	// Files returns the mounts, with relative names starting at the working directory, which is Files().Dir().
	// Use it for everything but opening a file that the user named.
	Files() *confined.FS
	// OpenFile is Files().OpenFile with the shell's devices added: /dev/null, /dev/zero, /dev/urandom,
	// /dev/stdin, /dev/stdout, /dev/stderr and the /dev/fd/N of a process substitution. It applies the umask.
	OpenFile(name string, flag int, perm fs.FileMode) (File, error)
	// Stat is Files().Stat with the same devices added.
	Stat(name string) (*confined.Info, error)
	Umask() fs.FileMode

	// LookupEnv returns an exported variable, and Environ all of them as NAME=value.
	LookupEnv(name string) (string, bool)
	Environ() []string

	// Network returns the way out through the host's gateway, or nil if the operator granted none.
	Network() sdk.Network
	// Tools returns the host's tools.
	Tools() sdk.Tools

	// LookPath returns the path of the command or executable script that Run would start for name.
	LookPath(name string) (string, bool)
	// Run starts a command or script under the shell's policy, waits for it and returns its status. When nothing
	// could start it reports nothing, and returns 126 or 127 with an error to word by [Reason].
	// A command line is run as {"sh", "-c", line}.
	Run(ctx context.Context, child Child) (int, error)
}

// Child is a command that another one starts.
type Child struct {
	Argv []string
	// Env replaces the environment unless it is nil, and Dir the working directory unless it is empty.
	Env []string
	Dir string
	// Streams that are nil are inherited.
	Streams
}

// File is an open file, pipe or device. A regular file also has the other methods of [confined.File].
type File interface {
	io.ReadWriteCloser
	Stat() (*confined.Info, error)
}
