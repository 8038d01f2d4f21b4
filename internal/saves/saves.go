// Package saves keeps confederation saves on disk.
//
//	DIR/LABEL/manifest.json   names the committed save; without it there is none
//	DIR/LABEL/ID/NAME.part    one member's part: magic, version, save id, payload, checksum
//
// Parts are written under the save's id and synced before any manifest names them, and a manifest is replaced
// by a rename. So a crash at any moment leaves either the old save of that label or the new one.
package saves

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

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
	Federates     []string     `json:"federates,omitempty"`
	Observers     []string     `json:"observers,omitempty"`
	Left          []acm.Leaver `json:"left,omitempty"`
	Periodic      bool         `json:"periodic"`
	Written       time.Time    `json:"written"`
}

// Info returns the manifest in the core's terms.
func (m Manifest) Info() acm.SaveInfo {
	return acm.SaveInfo{ID: m.ID, Label: m.Label, At: m.Time, Periodic: m.Periodic, Members: m.Members, Federates: m.Federates, Observers: m.Observers, Left: m.Left}
}

// Commit makes a save whose parts are all durable the one of its label. Every member calls it, and those that
// share a folder write the same. It then removes what the save replaces.
func Commit(dir, confederation string, s acm.SaveInfo) error {
	replaced, err := ReadManifest(dir, s.Label)
	replaces := err == nil && replaced.ID != s.ID
	text, err := json.MarshalIndent(Manifest{Version, s.ID, s.Label, confederation, s.At, s.Members, s.Federates, s.Observers, s.Left, s.Periodic, time.Now().UTC()}, "", "  ")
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

// ErrUncommitted marks what a save leaves that is under way or was aborted.
var ErrUncommitted = errors.New("incomplete: it was never committed")

var errFederation = errors.New("the folder of an HLA federation's saves, which only its federates can restore")
