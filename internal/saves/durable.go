package saves

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
)

// writeDurably replaces a file below root in one step, and returns once it and the folders on the way to it
// would outlast a power cut.
func writeDurably(root, path string, pieces ...[]byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(dir, ".writing-*")
	if err != nil {
		return err
	}
	for i := 0; i < len(pieces) && err == nil; i++ {
		_, err = f.Write(pieces[i])
	}
	if err = errors.Join(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return err
	}
	for ; err == nil && dir != filepath.Clean(root); dir = filepath.Dir(dir) {
		err = syncDir(dir)
	}
	return errors.Join(err, syncDir(root))
}

func syncDir(dir string) error {
	if runtime.GOOS == "windows" { // where a folder cannot be synced
		return nil
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
