package host

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/bulkhead-run/bulkhead/host/internal/config"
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
	source := sha256.Sum256([]byte(e.request.Source))
	receipt := Receipt{SourceSHA256: hex.EncodeToString(source[:]), Config: e.backend.configDigest(), Staged: e.workspace.State.Staged}
	receipt.PluginSHA256, receipt.PluginFiles = e.lease.Worker().Digests()
	encoded, err := json.Marshal(receipt)
	if err != nil {
		return err
	}
	entry := &e.entry
	entry.Backend, entry.Workspace, entry.WorkspaceID = e.backend.ID, e.workspace.Name, e.workspace.ID
	entry.Started, entry.Receipt = time.Now(), string(encoded)
	if e.entered {
		return e.storage.Journal.Amend(entry)
	}
	entry.Fingerprint = e.fingerprint()
	err = e.storage.Journal.Begin(entry)
	e.entered = err == nil
	return err
}

// fingerprint tells a repeated request from another. It is keyed because the variables may be secrets.
func (e *Execution) fingerprint() string {
	req, hash := &e.request, e.storage.KeyedHash()
	// Quoting keeps the fields apart, and bytes that are not text. Maps print in the order of their keys.
	fmt.Fprintf(hash, "%q %q %q %q %q %q %q %q %d %t %t %t %d %d\n", req.Backend, req.Kind, req.Require, req.Workspace, req.Cwd,
		req.Env, req.Capacity, req.Exclude, req.Limits, req.Background, req.Changes, req.Atomic, len(req.Source), len(req.Input))
	_, _ = io.WriteString(hash, req.Source)
	hash.Write(req.Input)
	if req.Dir != "" {
		dir, _ := filepath.Abs(req.Dir)
		_, _ = io.WriteString(hash, dir)
	}
	return string(hash.Sum(nil))
}

func (b *backend) hashConfig() string {
	s, _ := b.host.storage()
	effective := struct {
		config.Backend
		Storage config.Storage
	}{*b.Backend, b.host.config.Storage}
	effective.Order, effective.Default = 0, false
	hash := s.KeyedHash()
	_ = json.NewEncoder(hash).Encode(effective) // It is all plain data.
	return hex.EncodeToString(hash.Sum(nil))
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
