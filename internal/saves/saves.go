// Package saves keeps confederation saves on disk.
//
//	DIR/LABEL/manifest.json   names the committed save; without it there is none
//	DIR/LABEL/ID/NAME.part    one member's part: magic, version, save id, payload, checksum
//
// Parts are written under the save's id and synced before any manifest names them, and a manifest is replaced
// by a rename. So a crash at any moment leaves either the old save of that label or the new one.
package saves

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp/internal/acm"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/suggest"
)

const (
	// Version is that of the format of manifests and parts.
	Version = 1
	// DefaultDir is where saves go unless the user says otherwise.
	DefaultDir = "saves"

	magic        = "ALSPPART"
	headerSize   = len(magic) + 4 + 8
	manifestFile = "manifest.json"
	periodicKept = 3
)

// Manifest describes a committed save.
type Manifest struct {
	Version       int          `json:"version"`
	ID            uint64       `json:"id,string"`
	Label         string       `json:"label"`
	Confederation string       `json:"confederation"`
	Time          simtime.Time `json:"time"`
	Members       []string     `json:"members"`
	Observers     []string     `json:"observers,omitempty"`
	Left          []acm.Leaver `json:"left,omitempty"`
	Periodic      bool         `json:"periodic"`
	Written       time.Time    `json:"written"`
}

// Info returns the manifest in the core's terms.
func (m Manifest) Info() acm.SaveInfo {
	return acm.SaveInfo{ID: m.ID, Label: m.Label, At: m.Time, Periodic: m.Periodic, Members: m.Members, Observers: m.Observers, Left: m.Left}
}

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

// Commit makes a save whose parts are all durable the one of its label. Every member calls it, and those that
// share a folder write the same. It then removes what the save replaces.
func Commit(dir, confederation string, s acm.SaveInfo) error {
	replaced, err := ReadManifest(dir, s.Label)
	replaces := err == nil && replaced.ID != s.ID
	text, err := json.MarshalIndent(Manifest{Version, s.ID, s.Label, confederation, s.At, s.Members, s.Observers, s.Left, s.Periodic, time.Now().UTC()}, "", "  ")
	if err == nil {
		err = writeDurably(dir, filepath.Join(dir, s.Label, manifestFile), text, []byte("\n"))
	}
	if err != nil {
		return err
	}
	if replaces {
		_ = os.RemoveAll(partsDir(dir, s.Label, replaced.ID)) // only space is at stake
	}
	if s.Periodic {
		prune(dir, confederation)
	}
	return nil
}

func prune(dir, confederation string) {
	all, _ := List(dir)
	periodic := slices.DeleteFunc(all, func(m Manifest) bool { return !m.Periodic || m.Confederation != confederation })
	for _, old := range periodic[:max(0, len(periodic)-periodicKept)] {
		if os.Remove(filepath.Join(dir, old.Label, manifestFile)) == nil { // first, so that no half of a save is ever listed
			_ = os.RemoveAll(filepath.Join(dir, old.Label))
		}
	}
}

// ReadManifest returns the manifest of a committed save.
func ReadManifest(dir, label string) (m Manifest, err error) {
	if err := acm.CheckLabel(label); err != nil {
		return m, err
	}
	text, err := os.ReadFile(filepath.Join(dir, label, manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		if holdsSaves(filepath.Join(dir, label)) {
			return m, fmt.Errorf("%q in %s is %w", label, dir, errFederation)
		}
		if _, err := os.Stat(filepath.Join(dir, label)); err == nil {
			return m, fmt.Errorf("the save %q in %s is %w", label, dir, ErrUncommitted)
		}
		return m, fmt.Errorf("there is no save %q in %s%s: %w", label, dir, suggest.Hint(label, labels(dir)), fs.ErrNotExist)
	}
	if err != nil {
		return m, fmt.Errorf("the save %q: %w", label, err)
	}
	if err = json.Unmarshal(text, &m); m.Version > Version {
		return m, newer(label, m.Version)
	}
	if err != nil || m.ID == 0 || len(m.Members) == 0 {
		return m, fmt.Errorf("the save %q in %s is corrupt: its %s cannot be read", label, dir, manifestFile)
	}
	m.Label = label // users may rename the folder
	return m, nil
}

func newer(label string, version int) error {
	return fmt.Errorf("the save %q has format version %d, and this release reads up to %d: use a newer alsp", label, version, Version)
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

func labels(dir string) (labels []string) {
	entries, _ := os.ReadDir(dir) // no folder, no labels
	for _, e := range entries {
		if e.IsDir() {
			labels = append(labels, e.Name())
		}
	}
	return labels
}

// ErrUncommitted marks what a save leaves that is under way or was aborted.
var ErrUncommitted = errors.New("incomplete: it was never committed")

var errFederation = errors.New("the folder of an HLA federation's saves, which only its federates can restore")

func holdsSaves(dir string) bool {
	return slices.ContainsFunc(labels(dir), func(label string) bool {
		_, err := os.Stat(filepath.Join(dir, label, manifestFile))
		return err == nil
	})
}

// Federations returns the folders in dir that hold saves of their own, as each HLA federation's does.
func Federations(dir string) []string {
	return slices.DeleteFunc(labels(dir), func(name string) bool { return !holdsSaves(filepath.Join(dir, name)) })
}

// List returns the committed saves in a folder, oldest first, and what is wrong with the other labels there.
func List(dir string) (committed []Manifest, faults []error) {
	for _, label := range labels(dir) {
		if m, err := ReadManifest(dir, label); err == nil {
			committed = append(committed, m)
		} else if !errors.Is(err, errFederation) {
			faults = append(faults, err)
		}
	}
	slices.SortFunc(committed, func(a, b Manifest) int { return cmp.Or(a.Written.Compare(b.Written), cmp.Compare(a.Time, b.Time)) })
	return committed, faults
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

// Latest returns the newest save of a confederation whose parts are all in dir and sound.
func Latest(dir, confederation string) (Manifest, bool) {
	all, _ := List(dir)
	for _, m := range slices.Backward(all) {
		if m.Confederation == confederation && Check(dir, m) == nil {
			return m, true
		}
	}
	return Manifest{}, false
}
