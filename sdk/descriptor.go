package sdk

// Descriptor is what a backend declares about itself at the handshake.
type Descriptor struct {
	// Type names the plugin, such as "shell".
	Type        string
	Description string
	// SourceKind is KindShell, KindModule or a word of the plugin's own. Empty means unknown.
	SourceKind string
	// Callable says that the backend takes Request.Input and returns Result.Value.
	Callable     bool
	Capabilities Capabilities

	// Supervises says that the backend runs several execs at once, or runs them outside its process tree. The
	// host then holds only the timeout and output limits, and every other is as Limits says.
	Supervises bool
	// Limits lists the limits that the backend holds itself, and reports in Result.Limit.
	Limits map[Limit]Enforcement
	// HostPaths lists absolute host paths that the backend reads. The host keeps guests from changing them, and
	// Binding.Lock leaves them readable.
	HostPaths []string

	// Gateway says that guests reach a network through Request.Network, and in no other way. A network block needs it.
	Gateway bool
	// Tools says that guests can call Request.Tools. A grant of tools needs it.
	Tools bool

	// Brief says that many execs end within a millisecond. The worker then has one processor until an exec lasts longer, which
	// makes those quicker. Size pools of goroutines by [runtime.NumCPU], since GOMAXPROCS will vary.
	Brief bool
}

// The source kinds that Bulkhead itself gives a meaning to.
const (
	KindShell   = "shell"
	KindModule  = "module"
	KindUnknown = "unknown"
)

// Capabilities are what a caller can require of a backend. One that is absent is unknown, not false, and
// satisfies no requirement.
type Capabilities struct {
	Execution   Execution         `json:"execution"`
	Security    Security          `json:"security"`
	Commands    []string          `json:"commands,omitempty"`
	Imports     []string          `json:"imports,omitempty"`
	Accelerator *Accelerator      `json:"accelerator,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
}

// Execution says how an exec behaves while it runs.
type Execution struct {
	// Streaming says that output arrives as it is written.
	Streaming *bool `json:"streaming,omitempty"`
	// Cancellable says that a guest can be stopped without killing the worker.
	Cancellable *bool `json:"cancellable,omitempty"`
	// Resumable says that a caller can attach to a running exec again.
	Resumable *bool `json:"resumable,omitempty"`
}

// Security is what the plugin enforces, which is never a mere echo of its config.
type Security struct {
	Access Access `json:"access,omitempty"`
	// Filesystem says that guests see the mounts.
	Filesystem *bool `json:"filesystem,omitempty"`
	// Network says that guests can reach a network.
	Network *bool `json:"network,omitempty"`
	// Native says that guests can start native programs.
	Native *bool `json:"native,omitempty"`
	// Confinement names the walls around guests, such as those of [Confinement].
	Confinement []string `json:"confinement,omitempty"`
}

// Accelerator is hardware that guests can use.
type Accelerator struct {
	Kind          string   `json:"kind"`
	Memory        int64    `json:"memory,omitempty"`
	Quantizations []string `json:"quantizations,omitempty"`
}

// Access is what guests may do with the workspace.
type Access string

// The levels of access.
const (
	AccessNone  Access = "none"
	AccessRead  Access = "read"
	AccessWrite Access = "write"
)

// Problem says why a backend cannot work on this machine.
type Problem struct {
	Cause  string `json:"cause"`
	Remedy string `json:"remedy,omitempty"`
}
