package confined

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// TestItAgreesWithTheKernel does the same random things to a mount and to a plain folder.
func TestItAgreesWithTheKernel(t *testing.T) {
	defer noOpenat2.Store(false)
	for seed := range uint64(60) {
		noOpenat2.Store(seed%3 == 0)
		random := rand.New(rand.NewPCG(seed, 1))
		// Both start so deep that no run of ".." climbs out.
		const start = "/1/2/3/4/5/6/7/8/9/10/11/12"
		plain, source := t.TempDir()+start+"/", t.TempDir()
		must(t, os.MkdirAll(plain, 0o755), os.MkdirAll(source+start, 0o755))
		mounted, err := Open([]Mount{{Path: "/w", Source: source, Writable: true}})
		must(t, err)
		files := mounted.At("/w" + start)

		var history []string
		for range 150 {
			a, b := randomName(random), randomName(random)
			op, got, want := doBoth(random.IntN(10), files, plain, a, b)
			history = append(history, fmt.Sprintf("%s %s %s", op, a, b))
			if !agree(op, got, want) {
				t.Fatalf("seed %d, after\n%s\ngot %v, want %v", seed, strings.Join(history[max(0, len(history)-30):], "; "), got, want)
			}
		}
		mounted.Close()
	}
}

func randomName(random *rand.Rand) string {
	elements := make([]string, 1+random.IntN(3))
	for i := range elements {
		elements[i] = []string{"a", "a", "a", "b", "b", "c", "c", ".", ".."}[random.IntN(9)]
	}
	return strings.Join(elements, "/") + []string{"", "", "", "", "/"}[random.IntN(5)]
}

func doBoth(choice int, files *FS, plain, a, b string) (op string, got, want any) {
	describe := func(info os.FileInfo, err error) any {
		if err != nil {
			return err
		}
		return info.Mode().Type()
	}
	switch choice {
	case 0:
		return "mkdir", files.Mkdir(a, 0o755), unix.Mkdir(plain+a, 0o755)
	case 1:
		return "write", files.WriteFile(a, []byte(b), 0o644), os.WriteFile(plain+a, []byte(b), 0o644)
	case 2:
		return "symlink", files.Symlink(b, a), unix.Symlink(b, plain+a)
	case 3:
		return "unlink", files.Unlink(a), unix.Unlink(plain + a)
	case 4:
		return "rmdir", files.Rmdir(a), unix.Rmdir(plain + a)
	case 5:
		return "rename", files.Rename(a, b), unix.Rename(plain+a, plain+b)
	case 6:
		return "link", files.Link(a, b), unix.Link(plain+a, plain+b)
	case 7:
		return "stat", describe(files.Stat(a)), describe(os.Stat(plain + a))
	case 8:
		return "lstat", describe(files.Lstat(a)), describe(os.Lstat(plain + a))
	default:
		return "read", contentOr(files.ReadFile(a)), contentOr(os.ReadFile(plain + a))
	}
}

func contentOr(content []byte, err error) any {
	if err != nil {
		return err
	}
	return string(content)
}

// agree wants the same errno, except from changes that can be wrong in several ways at once.
func agree(op string, got, want any) bool {
	gotErr, gotFailed := got.(error)
	wantErr, wantFailed := want.(error)
	if !gotFailed || !wantFailed {
		return got == want
	}
	var errno syscall.Errno
	return op == "rename" || op == "link" || op == "rmdir" || op == "write" || errors.As(wantErr, &errno) && errors.Is(gotErr, errno)
}
