package native

import (
	"io/fs"
	"os"
	"path"
	"slices"
)

// system is the part of this machine that guests see.
type system struct {
	// folders are mounted read-only. A few are files.
	folders []string
	// links are made again as they are, such as /bin where /usr is merged.
	links map[string]string
}

// findSystem takes from /etc only what programs need to run. The rest is this machine's own settings, and often holds
// credentials that any user can read.
func findSystem() (system, error) {
	s := system{links: map[string]string{}}
	for dir, wanted := range map[string][]string{
		"/": {"usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32"},
		"/etc": {
			"alternatives", "ld.so.cache", "os-release", "protocols", "services", "mime.types", "fonts", "terminfo",
			"ca-certificates", "crypto-policies", "java*", "maven", "perl", "php", "python3*", "R", "ImageMagick*", "texmf",
		},
		"/etc/ssl": {"certs", "cert.pem", "openssl.cnf"},
		"/etc/pki": {"ca-trust"},
	} {
		entries, err := os.ReadDir(dir)
		if err != nil && !os.IsNotExist(err) {
			return s, err
		}
		for _, entry := range entries {
			if !slices.ContainsFunc(wanted, func(pattern string) bool {
				matched, _ := path.Match(pattern, entry.Name())
				return matched
			}) {
				continue
			}
			name := path.Join(dir, entry.Name())
			if entry.Type()&fs.ModeSymlink == 0 {
				s.folders = append(s.folders, name)
			} else if s.links[name], err = os.Readlink(name); err != nil {
				return s, err
			}
		}
	}
	return s, nil
}
