package mailbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/alsp/alsp/internal/path/spin"
	"github.com/alsp/alsp/internal/wire"
)

// Shared says whether processes can share a mailbox on this system.
const Shared = true

const (
	boardSize = 512 << 10
	fileSize  = boardSize + MaxMembers*ringSize // sparse: only the rings in use take memory
	_         = boardSize - unsafe.Sizeof(board{})

	// Byte i of the file is locked by the owner of slot i. Everybody shares a lock on usersByte,
	// so whoever can have it alone may remove the file.
	usersByte = MaxMembers

	futexWait = 0
	futexWake = 1
)

// file is a board and its rings in shared memory.
type file struct {
	fd     int
	name   string
	memory []byte
}

// prefix ends in the version of the layout.
func prefix() string { return fmt.Sprintf("/dev/shm/alsp-%d-1-", os.Geteuid()) }

// FileName returns where a confederation's mailbox is kept while it has members.
func FileName(confederation string) string {
	sum := sha256.Sum256([]byte(confederation))
	return fmt.Sprintf("%s%x", prefix(), sum[:12])
}

// Open attaches to this user's mailbox for a confederation.
func Open(confederation string, id wire.NodeID) (*Path, error) {
	Cleanup()
	f := &file{name: FileName(confederation)}
	if err := f.open(); err != nil {
		return nil, fmt.Errorf("mailbox %s: %w", f.name, err)
	}
	f.label(confederation)
	return attach(f, id, false)
}

// Cleanup removes this user's mailboxes whose members have all died.
func Cleanup() {
	names, _ := filepath.Glob(prefix() + "*")
	for _, name := range names {
		if f := (&file{name: name}); f.openPrivate(0) == nil {
			_ = f.close()
		}
	}
}

var errNotPrivate = errors.New("it is not a file private to this user")

func (f *file) openPrivate(flags int) (err error) {
	if f.fd, err = unix.Open(f.name, flags|unix.O_RDWR|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0o600); err != nil {
		return err
	}
	var stat unix.Stat_t
	if unix.Fstat(f.fd, &stat) != nil || int(stat.Uid) != os.Geteuid() || stat.Mode&0o077 != 0 || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		_ = unix.Close(f.fd)
		return errNotPrivate
	}
	return nil
}

func (f *file) open() error {
	err := f.join()
	if err != nil {
		return err
	}
	if err = unix.Ftruncate(f.fd, fileSize); err == nil {
		err = f.allocate(0, boardSize)
	}
	if err == nil {
		f.memory, err = unix.Mmap(f.fd, 0, fileSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		_ = f.close()
	}
	return err
}

// join becomes a user of the file, trying again if its last user is just removing it.
func (f *file) join() error {
	for deadline := time.Now().Add(5 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if err := f.openPrivate(unix.O_CREAT); err != nil {
			return err
		}
		if f.setLock(usersByte, unix.F_RDLCK) && f.linked() {
			return nil
		}
		_ = unix.Close(f.fd)
	}
	return errors.New("another process keeps it locked")
}

func (f *file) linked() bool {
	var stat unix.Stat_t
	return unix.Fstat(f.fd, &stat) == nil && stat.Nlink > 0
}

func (f *file) setLock(index int, kind int16) bool {
	return unix.FcntlFlock(uintptr(f.fd), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: int64(index), Len: 1}) == nil
}

// allocate takes the memory now, so that a full /dev/shm is an error here and not a crash later.
func (f *file) allocate(offset, size int64) error {
	err := error(unix.EINTR)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fallocate(f.fd, 0, offset, size)
	}
	if err != nil {
		return fmt.Errorf("the mailbox needs %d MiB of /dev/shm for each member; enlarge it or connect through an ABE: %w", ringSize>>20, err)
	}
	return nil
}

func (f *file) board() *board { return (*board)(unsafe.Pointer(&f.memory[0])) }

func (f *file) ring(index int) []byte { return f.memory[boardSize+index*ringSize:][:ringSize] }

func (f *file) lock(index int) bool { return f.setLock(index, unix.F_WRLCK) }

func (f *file) unlock(index int) { f.setLock(index, unix.F_UNLCK) }

func (f *file) provide(index int) error { return f.allocate(int64(boardSize+index*ringSize), ringSize) }

func (f *file) sleep(index int, state uint32, limit time.Duration) {
	timeout := unix.NsecToTimespec(int64(max(limit, 0)))
	word := unsafe.Pointer(&f.board().slots[index].sleep)
	if spin.Raw(limit) {
		_, _, _ = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(word), futexWait, uintptr(state), uintptr(unsafe.Pointer(&timeout)), 0, 0)
	} else {
		_, _, _ = unix.Syscall6(unix.SYS_FUTEX, uintptr(word), futexWait, uintptr(state), uintptr(unsafe.Pointer(&timeout)), 0, 0)
	}
}

func (f *file) wake(index int) {
	unix.RawSyscallNoError(unix.SYS_FUTEX, uintptr(unsafe.Pointer(&f.board().slots[index].sleep)), futexWake, 1)
}

func (f *file) close() error {
	if f.memory != nil {
		_ = unix.Munmap(f.memory)
	}
	f.unlock(usersByte)
	if f.lock(usersByte) && f.linked() {
		_ = unix.Unlink(f.name)
	}
	f.unlock(usersByte) // a child between fork and exec may keep the descriptor open
	return unix.Close(f.fd)
}
