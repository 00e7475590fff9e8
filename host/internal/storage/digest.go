package storage

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/bulkhead-run/bulkhead/host/internal/database"
)

// KeyedHash is for what may hold a secret, which can't be guessed from it without the data directory's key.
func (s *Storage) KeyedHash(parts ...[]byte) []byte {
	hash := hmac.New(sha256.New, s.db.Key)
	for _, part := range parts {
		hash.Write(part)
	}
	return hash.Sum(nil)
}

// Digest returns the SHA-256 of a file. Hashing a plugin takes longer than a one-shot exec, so it is remembered for as
// long as the file looks the same.
func (s *Storage) Digest(path string) (digest string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	stamp := fmt.Sprint(info.Size(), info.ModTime().UnixNano(), changeStamp(file))
	err = s.db.Query(func(row database.Row) { digest = row.ColumnText(0) }, "SELECT sha256 FROM digests WHERE path = ? AND stamp = ?", path, stamp)
	if err != nil || digest != "" {
		return digest, err
	}
	hasher := sha256.New()
	if _, err := io.Copy(hasher, file); err != nil {
		return "", err
	}
	digest = hex.EncodeToString(hasher.Sum(nil))
	_ = s.db.Exec("REPLACE INTO digests (path, stamp, sha256) VALUES (?, ?, ?)", path, stamp, digest) // It is only a cache.
	return digest, nil
}
