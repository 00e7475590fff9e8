package lock

import (
	"fmt"
	"os"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	landlocksys "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/bulkhead-run/bulkhead/sdk/internal/seccomp"
)

// Available names the walls that Apply puts up on this kernel.
func Available() []string {
	var walls []string
	if hasLandlock() {
		walls = append(walls, "landlock")
	}
	if seccomp.Supported() {
		walls = append(walls, "seccomp")
	}
	return walls
}

// hasLandlock wants version 2, because version 1 forbids every rename between directories.
func hasLandlock() bool {
	version, err := landlocksys.LandlockGetABIVersion()
	return err == nil && version >= 2
}

// Apply puts up every available wall around all threads of this process.
func Apply(paths Paths) error {
	if hasLandlock() {
		if err := restrictFiles(paths); err != nil {
			return fmt.Errorf("apply Landlock: %w", err)
		}
	}
	if seccomp.Supported() {
		if err := seccomp.Install(append(rules(), chownRules(paths)...), seccomp.Fail(unix.EPERM)); err != nil {
			return fmt.Errorf("apply seccomp: %w", err)
		}
	}
	return nil
}

func restrictFiles(paths Paths) error {
	const (
		readFile  = landlocksys.AccessFSReadFile
		writeFile = readFile | landlocksys.AccessFSWriteFile | landlocksys.AccessFSTruncate
		readDir   = readFile | landlocksys.AccessFSReadDir
		writeDir  = readDir | writeFile | landlocksys.AccessFSRefer |
			landlocksys.AccessFSMakeReg | landlocksys.AccessFSMakeDir | landlocksys.AccessFSMakeSym |
			landlocksys.AccessFSRemoveFile | landlocksys.AccessFSRemoveDir |
			// Moving a FIFO or a socket counts as making one. Seccomp refuses the calls that really would.
			landlocksys.AccessFSMakeFifo | landlocksys.AccessFSMakeSock
	)
	var allowed []landlock.Rule
	for i, path := range slices.Concat(paths.Read, paths.Write) {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		var access landlock.AccessFSSet
		switch writable := i >= len(paths.Read); {
		case writable && info.IsDir():
			access = writeDir
		case writable:
			access = writeFile
		case info.IsDir():
			access = readDir
		default:
			access = readFile
		}
		allowed = append(allowed, landlock.PathAccess(access, path))
	}
	return landlock.V6.BestEffort().Restrict(allowed...)
}

// chownRules lets root give what it makes in another user's folder to that user, and to nobody else.
func chownRules(paths Paths) (rules []seccomp.Rule) {
	for _, path := range paths.Write {
		var stat unix.Stat_t
		if os.Geteuid() == 0 && unix.Stat(path, &stat) == nil && stat.Uid != 0 {
			rules = append(rules, seccomp.Rule{Call: unix.SYS_FCHOWNAT, If: seccomp.Equals(2, stat.Uid), Then: seccomp.Allow})
		}
	}
	return rules
}
