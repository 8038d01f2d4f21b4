package record

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/acm/journal"
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/suggest"
	"github.com/alsp/alsp/internal/wire"
	"github.com/alsp/alsp/model"
)

// Contents is what one pass over a recording finds out about its journals, up to the first return to a save.
type Contents struct {
	Path     string
	Model    *model.Model
	Journals []*Journal
	// Restored says that the run went back to a save, and the recording goes on from there.
	Restored bool
	// Damage is nil for a recording that is whole.
	Damage error
}

// Journal is one member's part of a recording.
type Journal struct {
	author
	// Digest is the member's as of its last grant.
	Digest uint64
	// FirstModel is the member's model where its journal begins.
	FirstModel *model.Model

	path  string
	node  wire.NodeID
	sends bool
	lost  bool
	calls *xxhash.Digest // of the entries that are compared
}

// Survey reads a recording through.
func Survey(path string) (*Contents, error) {
	f, err := openFile(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	c, byNode := &Contents{Path: path}, map[wire.NodeID]*Journal{}
	var models models
	var complete alsp.Time
	for err == nil && !c.Restored {
		var fr frame
		if fr, err = f.next(0); err != nil {
			break
		}
		switch j, body := byNode[fr.node], wire.NewReader(fr.payload); {
		case fr.kind == frameBegin:
			c.Restored = len(c.Journals) > 0
		case fr.kind == frameWatermark:
			complete = record.ReadTag(&body).Time
		case fr.kind == frameGone && j != nil:
			j.lost = true
		case fr.kind == frameJournal:
			if j == nil {
				j = &Journal{path: path, node: fr.node, calls: xxhash.New()}
				byNode[fr.node], c.Journals = j, append(c.Journals, j)
			}
			err = j.survey(fr.payload, &models)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		c.Damage = &Damage{path, complete, err}
	}
	c.Model, c.Journals = models.union(), slices.DeleteFunc(c.Journals, func(j *Journal) bool { return j.FirstModel == nil })
	return c, nil
}

func (j *Journal) survey(data []byte, models *models) (err error) {
	var e entry
	for len(data) > 0 {
		if data, err = j.parse(&e, data, models); err != nil {
			return err
		}
		if j.FirstModel == nil {
			j.FirstModel = j.model
		}
		if j.sends = j.sends || e.isMessage(); e.is(journal.OpGrant) {
			j.Digest = e.grant.Digest
		}
		if e.compared() {
			_, _ = j.calls.Write(e.Whole)
		}
	}
	return nil
}

// Member returns the journal of the first member that had a name.
func (c *Contents) Member(name string) (*Journal, error) {
	var names []string
	for _, j := range c.Journals {
		if names = append(names, j.Name); j.Name == name {
			return j, nil
		}
	}
	return nil, fmt.Errorf("%s has no member %q%s; it has %q", c.Path, name, suggest.Hint(name, names), names)
}

// step is an entry of a journal, with the model that numbers it.
type step struct {
	entry
	numbering *model.Model
}

// steps yields the journal's entries as far as they are intact. What they point to stays valid.
func (j *Journal) steps() iter.Seq2[*step, error] {
	return func(yield func(*step, error) bool) {
		f, err := openFile(j.path)
		if err != nil {
			yield(nil, err)
			return
		}
		defer f.Close()
		var a author
		var models models
		var s step
		for {
			fr, err := f.next(j.node)
			if err != nil || fr.kind == frameBegin && a.model != nil {
				return // Survey has said why
			}
			for data := fr.payload; fr.kind == frameJournal && len(data) > 0; {
				if data, err = a.parse(&s.entry, data, &models); err != nil {
					return
				}
				if s.numbering = a.model; !yield(&s, nil) {
					return
				}
			}
		}
	}
}
