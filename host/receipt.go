package host

import (
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/budget"
	"github.com/bulkhead-run/bulkhead/host/internal/config"
	"github.com/bulkhead-run/bulkhead/sdk"
)

// Receipt proves what an exec ran, and on what.
type Receipt struct {
	SourceSHA256 string `json:"source_sha256"`
	// Config is a hash of the backend's effective config. Since that may hold secrets, it is keyed by the data
	// directory, and compares only with hashes from the same one.
	Config string `json:"config_hmac"`
	// PluginSHA256 is that of the plugin's executable, and PluginFiles of the other files that its block names.
	PluginSHA256 string            `json:"plugin_sha256"`
	PluginFiles  map[string]string `json:"plugin_files,omitempty"`
	// Staged is the digest of the manifest that was last staged in the workspace.
	Staged string `json:"staged_manifest,omitempty"`
	// Facts are the backend's, such as its image's digest.
	Facts         map[string]string `json:"facts,omitempty"`
	TeardownError string            `json:"teardown_error,omitempty"`
}

// record enters the exec in the journal as begun.
func (e *Execution) record() error {
	receipt := Receipt{SourceSHA256: hex.EncodeToString(e.sourceSum[:]), Config: e.backend.configDigest(), Staged: e.workspace.State.Staged}
	receipt.PluginSHA256, receipt.PluginFiles = e.lease.Worker().Digests()
	encoded, err := json.Marshal(receipt)
	if err != nil {
		return err
	}
	entry := &e.entry
	entry.Backend, entry.Workspace, entry.WorkspaceID = e.backend.ID, e.workspace.Name, e.workspace.ID
	entry.Started, entry.Receipt = time.Now(), string(encoded)
	if !e.entered {
		entry.Fingerprint = e.fingerprint()
	}
	e.entered = true
	return e.storage.Journal.Begin(entry)
}

// fingerprint tells a repeated request from another. It is keyed because the variables may be secrets.
func (e *Execution) fingerprint() string {
	req := &e.request
	fields := make([]byte, 0, 256)
	number := func(n int) { fields = binary.AppendVarint(fields, int64(n)) }
	texts := func(texts ...string) {
		number(len(texts))
		for _, text := range texts {
			number(len(text))
			fields = append(fields, text...)
		}
	}
	dir := req.Dir
	if dir != "" {
		dir, _ = filepath.Abs(dir)
	}
	texts(req.Backend, req.Kind, req.Workspace, dir, req.Cwd, string(e.sourceSum[:]),
		strconv.FormatBool(req.Background), strconv.FormatBool(req.Changes), strconv.FormatBool(req.Atomic))
	texts(req.Capacity...)
	texts(req.Exclude...)
	for _, pairs := range []map[string]string{req.Require, req.Env} {
		number(len(pairs))
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			texts(key, pairs[key])
		}
	}
	for _, limit := range sdk.AllLimits() {
		fields = binary.AppendVarint(fields, *budget.Field(&req.Limits, limit))
	}
	return string(e.storage.KeyedHash(fields, req.Input))
}

func (b *backend) hashConfig() string {
	s, _ := b.host.storage()
	effective := struct {
		config.Backend
		Storage config.Storage
	}{*b.Backend, b.config.Storage}
	effective.Order, effective.Default = 0, false
	encoded, _ := json.Marshal(effective) // It is all plain data.
	return hex.EncodeToString(s.KeyedHash(encoded))
}

// digests leaves out a file that can't be read, such as a folder that the command names.
func (b *backend) digests() (executable string, files map[string]string) {
	s, err := b.host.storage()
	if err != nil {
		return "", nil
	}
	executable, _ = s.Digest(b.Plugin.Command[0])
	files = map[string]string{}
	for _, file := range b.Plugin.Files {
		if file != b.Plugin.Command[0] {
			if digest, err := s.Digest(file); err == nil {
				files[b.mask(file)] = digest
			}
		}
	}
	return executable, files
}
