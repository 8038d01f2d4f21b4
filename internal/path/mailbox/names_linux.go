package mailbox

import (
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/alsp/alsp/internal/wire"
)

// A file's name is only a hash, so the name that it was opened under is kept behind the board.
const (
	labelSize   = 4 << 10
	labelOffset = boardSize - labelSize
	_           = labelOffset - unsafe.Sizeof(board{})
)

func (f *file) label(name string) { copy(f.memory[labelOffset:boardSize], wire.Buffer(nil).Text(name)) }

// Names returns what this user's mailboxes that are in use were opened under.
func Names() (names []string) {
	Cleanup()
	files, _ := filepath.Glob(prefix() + "*")
	for _, name := range files {
		f, label := &file{name: name}, make([]byte, labelSize)
		if f.openPrivate(0) != nil {
			continue
		}
		_, _ = unix.Pread(f.fd, label, labelOffset) // what cannot be read has no name
		_ = unix.Close(f.fd)
		if r := wire.NewReader(label); label[0] != 0 {
			names = append(names, r.Text())
		}
	}
	return names
}
