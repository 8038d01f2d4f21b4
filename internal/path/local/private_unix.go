//go:build unix

package local

import (
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// root does not depend on the environment, which may differ between the members.
func root() string {
	if runtime.GOOS == "linux" {
		return "/dev/shm"
	}
	return "/tmp"
}

func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o077 == 0
}
