package agent

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	sharedMemory                        = "/dev/shm"
	trustPrefix                         = ".bulkhead-trust-"
	bundleFile, authorityFile, wgetFile = "/bundle.pem", "/authority.pem", "/wgetrc"
)

// trust keeps the files that make programs trust the gateway's authority. They lie in shared memory, the one place that
// the agent can write and that does not last. Guests can write there too, so each exec's are checked first.
type trust struct {
	mu        sync.Mutex
	authority []byte
	dir       string
	files     map[string][]byte
}

// folder returns where the files are. Those of an earlier authority stay for the execs that have them.
func (t *trust) folder(authority []byte) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if bytes.Equal(authority, t.authority) && t.intact() {
		return t.dir, nil
	}
	dir, err := os.MkdirTemp(sharedMemory, trustPrefix)
	if err != nil {
		return "", err
	}
	t.authority, t.dir, t.files = authority, dir, map[string][]byte{
		bundleFile:    slices.Concat(systemBundle(), []byte("\n"), authority),
		authorityFile: authority,
		wgetFile:      []byte("ca_certificate = " + dir + authorityFile + "\n"),
	}
	for name, content := range t.files {
		err = cmp.Or(err, create(dir+name, content))
	}
	return dir, err
}

// create opens nothing that a guest has put there first.
func create(name string, content []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Close())
}

func (t *trust) intact() bool {
	for name, content := range t.files {
		if !holds(t.dir+name, content) {
			return false
		}
	}
	return true
}

func holds(name string, content []byte) bool {
	file, err := os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return false
	}
	found := make([]byte, len(content))
	_, err = io.ReadFull(file, found)
	return err == nil && bytes.Equal(found, content)
}

// clearSharedMemory frees what guests left there, which would otherwise count against later ones.
func (t *trust) clearSharedMemory() {
	t.mu.Lock()
	defer t.mu.Unlock()
	names, _ := list(sharedMemory)
	for _, name := range names {
		path := sharedMemory + "/" + name
		if path == t.dir {
			if inside, _ := list(path); len(inside) == len(t.files) {
				continue
			}
		}
		removeAll(path)
	}
}

func removeAll(path string) {
	if err := os.RemoveAll(path); !errors.Is(err, os.ErrPermission) {
		return
	}
	_ = filepath.WalkDir(path, func(dir string, entry os.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(path)
}

// systemBundle returns the certificates that the image or the machine trusts, if it has any.
func systemBundle() []byte {
	for _, name := range []string{
		os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
		"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		if content, err := os.ReadFile(name); err == nil {
			return content
		}
	}
	return nil
}
