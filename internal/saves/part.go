package saves

import (
	"encoding/binary"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/internal/acm"
)

func partsDir(dir, label string, id uint64) string {
	return filepath.Join(dir, label, fmt.Sprintf("%016x", id))
}

// partPath keeps apart names that differ only in case or beyond the length of a file name.
func partPath(dir string, s acm.SaveInfo, member string) string {
	name := fmt.Sprintf("%.100s-%08x.part", url.QueryEscape(member), uint32(xxhash.Sum64String(member)))
	return filepath.Join(partsDir(dir, s.Label, s.ID), name)
}

// WritePart stores a member's part durably.
func WritePart(dir string, s acm.SaveInfo, member string, payload []byte) error {
	header := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32([]byte(magic), Version), s.ID)
	return writeDurably(dir, partPath(dir, s, member), header, payload, binary.LittleEndian.AppendUint64(nil, xxhash.Sum64(payload)))
}

// DiscardPart removes a member's part, and the folders that this leaves empty.
func DiscardPart(dir string, s acm.SaveInfo, member string) {
	for _, path := range []string{partPath(dir, s, member), partsDir(dir, s.Label, s.ID), filepath.Join(dir, s.Label)} {
		_ = os.Remove(path) // what stays is harmless, since no manifest names it
	}
}

// ReadPart returns a member's part of a committed save.
func ReadPart(dir string, m Manifest, member string) ([]byte, error) {
	if !slices.Contains(m.Members, member) {
		return nil, fmt.Errorf("%s has no part in the save %q, whose members are %q", member, m.Label, m.Members)
	}
	path := partPath(dir, m.Info(), member)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("the save %q is incomplete: the part of %s cannot be read: %w", m.Label, member, err)
	}
	corrupt := fmt.Errorf("the save %q is truncated or corrupt: %s, the part of %s, fails its check", m.Label, path, member)
	if len(data) < headerSize+8 || string(data[:len(magic)]) != magic {
		return nil, corrupt
	}
	if version := binary.LittleEndian.Uint32(data[len(magic):]); version > Version {
		return nil, newer(m.Label, int(version))
	}
	payload, sum := data[headerSize:len(data)-8], binary.LittleEndian.Uint64(data[len(data)-8:])
	if binary.LittleEndian.Uint64(data[headerSize-8:]) != m.ID || xxhash.Sum64(payload) != sum {
		return nil, corrupt
	}
	return payload, nil
}

// Check reads every part of a save, for a folder that all its members share.
func Check(dir string, m Manifest) error {
	for _, member := range m.Members {
		if _, err := ReadPart(dir, m, member); err != nil {
			return err
		}
	}
	return nil
}
