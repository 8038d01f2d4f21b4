// Package local is where the processes of one user on one computer find an ABE without being told an address:
// a socket in a private folder, served by whoever holds the lock beside it.
//
// That ABE may be a bridge, or be hosted by one of the members. A member that dies with the ABE inside it leaves
// nobody who saw its connection close, so each also locks a file of its own, and the next host looks at those.
package local

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

const (
	socketName   = "socket"
	hostName     = "host"
	memberSuffix = ".member"
)

// Place is the folder. It exists while somebody uses it.
type Place string

func prefix() string { return filepath.Join(root(), fmt.Sprintf("alsp-%d-abe-", os.Geteuid())) }

// Named returns this user's place of a name, which is empty for the usual one.
func Named(name string) Place {
	sum := sha256.Sum256([]byte(name))
	return Place(fmt.Sprintf("%s%x", prefix(), sum[:6]))
}

func (p Place) file(name string) string { return filepath.Join(string(p), name) }

func (p Place) check() error {
	info, err := os.Lstat(string(p))
	if err == nil && (!info.IsDir() || !private(info)) {
		return fmt.Errorf("%s is not a folder private to this user", p)
	}
	return err
}

// Served reports whether an ABE has opened its socket there.
func (p Place) Served() bool {
	_, err := os.Lstat(p.file(socketName))
	return err == nil
}

// Dial connects to the ABE that serves the place.
func (p Place) Dial(ctx context.Context) (net.Conn, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, "unix", p.file(socketName))
}

// claim is a locked file.
type claim struct{ *flock.Flock }

// lock returns nil, nil if somebody else has the file.
func (p Place) lock(name string) (*claim, error) {
	for {
		err := os.Mkdir(string(p), 0o700)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		c, locked := &claim{flock.New(p.file(name))}, false
		if err = p.check(); err == nil {
			locked, err = c.TryLock()
		}
		switch {
		case errors.Is(err, fs.ErrNotExist): // the last user has just removed the folder
		case !locked:
			return nil, err
		case c.current():
			return c, nil
		default: // its last holder has just removed it
			return nil, c.Close()
		}
	}
}

func (c *claim) current() bool {
	held, err := c.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(c.Path())
	return err == nil && os.SameFile(held, named)
}

// release removes the file, and the folder if that was its last.
func (c *claim) release() {
	err := os.Remove(c.Path())
	_ = c.Close()
	if err != nil { // Windows removes no file that is open
		_ = os.Remove(c.Path())
	}
	_ = os.Remove(filepath.Dir(c.Path()))
}

// Enrol draws an id, and vouches for its life until leave is called or the process ends.
func (p Place) Enrol() (id wire.NodeID, leave func(), err error) {
	for {
		id = stream.NewID()
		c, err := p.lock(strconv.FormatUint(uint64(id), 16) + memberSuffix)
		if err != nil {
			return 0, nil, err
		}
		if c != nil { // otherwise the host saw the file before it was locked, and has buried this id
			return id, c.release, nil
		}
	}
}

// roll returns the files of the members, dead or alive.
func (p Place) roll() map[wire.NodeID]string {
	files := map[wire.NodeID]string{}
	entries, _ := os.ReadDir(string(p))
	for _, entry := range entries {
		if id, err := strconv.ParseUint(strings.TrimSuffix(entry.Name(), memberSuffix), 16, 64); err == nil && id != 0 {
			files[wire.NodeID(id)] = entry.Name()
		}
	}
	return files
}

// Cleanup removes this user's places whose users have all died.
func Cleanup() {
	folders, _ := filepath.Glob(prefix() + "*")
	for _, folder := range folders {
		if p := Place(folder); p.abandoned() {
			if host, _ := p.Host(); host != nil {
				host.Sweep()
				_ = host.Close()
			}
		}
	}
}

// abandoned takes no member's file away, since a living member must still learn of that death.
func (p Place) abandoned() bool {
	for _, name := range p.roll() {
		file := flock.New(p.file(name), flock.SetFlag(os.O_RDONLY))
		free, _ := file.TryRLock()
		_ = file.Close()
		if !free {
			return false
		}
	}
	return true
}
