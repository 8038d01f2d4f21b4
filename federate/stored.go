package federate

import (
	"bytes"
	"fmt"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/wire"
)

// This file lays out a federate's state in a save: stateMark, the snapshot as gob, and then the objects, which
// may be millions. Users keep saves, so a change needs another mark and a reader for this one.

// stateMark begins no gob, which is all that the first format was.
const stateMark = "\x00federate 2"

func (f *Federate) packState(s *snapshot) ([]byte, error) {
	head, err := pack(s)
	if err != nil {
		return nil, err
	}
	b, origin := wire.Buffer(stateMark).Bytes(head), ""
	for o := range f.everyObject() {
		b = appendHeading(b.Roomy(), heading{o.id, o.class.Index, o.announced, o.hidden}, &origin)
		if b, err = o.appendValues(appendFlags(b, o.flags)); err != nil {
			return nil, err
		}
		b = appendLastSent(b, o.flags, o.last)
	}
	return b, nil
}

// unpackState returns the objects as packState lays them out.
func unpackState(data []byte, s *snapshot) (objects []byte, err error) {
	data, marked := bytes.CutPrefix(data, []byte(stateMark))
	if !marked {
		if err = unpack(data, s); err != nil {
			return nil, err
		}
		return convertFirstFormat(s.Objects)
	}
	r := wire.NewReader(data)
	err = unpack(r.Bytes(), s)
	return r.Rest(), err
}

type heading struct {
	id                alsp.ObjectID
	class             int
	announced, hidden bool
}

// appendHeading leaves out an origin that is the same as the last.
func appendHeading(b wire.Buffer, h heading, origin *string) wire.Buffer {
	if b = b.Bool(h.id.Origin != *origin); h.id.Origin != *origin {
		b, *origin = b.Text(h.id.Origin), h.id.Origin
	}
	return b.Uint(h.id.Number).Int(h.class).Bool(h.announced).Bool(h.hidden)
}

// readHeading overwrites the last heading.
func (f *Federate) readHeading(r *wire.Reader, h *heading) {
	if r.Bool() {
		h.id.Origin = r.Text()
	}
	h.id.Number, h.class, h.announced, h.hidden = r.Uint(), r.Below(len(f.classes)), r.Bool(), r.Bool()
}

func appendFlags(b wire.Buffer, all []flags) wire.Buffer {
	b = b.Int(len(all))
	for _, flag := range all {
		b = b.Byte(byte(flag))
	}
	return b
}

// appendValues appends the known values, but for the identifier's.
func (o *Object) appendValues(b wire.Buffer) (wire.Buffer, error) {
	o.f.encoder.Reset()
	for slot := 1; slot < len(o.flags); slot++ {
		if o.flags[slot]&known == 0 {
			continue
		}
		data, err := o.f.encoder.Value(o.self, slot)
		if err != nil {
			return nil, fmt.Errorf("%s of %v: %w", o.class.names[slot], o.id, err)
		}
		b = b.Bytes(data)
	}
	return b, nil
}

// readValue returns the next of the values, or nil for a slot that had none.
func readValue(r *wire.Reader, flag flags) []byte {
	if flag&known == 0 {
		return nil
	}
	return r.Bytes()
}

// setValue gives an attribute what readValue returned.
func (o *Object) setValue(slot int, data []byte) error {
	d := &o.f.decoder
	d.Fresh = true
	d.Begin(data)
	o.self.Decode(d, slot) // with no data, that makes it zero
	if err := d.End(); data != nil && err != nil {
		return fmt.Errorf("%s of %v: %w", o.class.names[slot], o.id, err)
	}
	return nil
}

func appendLastSent(b wire.Buffer, all []flags, last []lastSent) wire.Buffer {
	b = b.Bool(last != nil)
	for slot := range last {
		if all[slot]&sent != 0 {
			b = b.Uint(uint64(last[slot].At)).Bytes(last[slot].Data)
		}
	}
	return b
}

// readState reads what follows the object's heading.
func (o *Object) readState(r *wire.Reader) error {
	stored := r.Bytes()
	if len(stored) != len(o.flags) {
		return fmt.Errorf("%v was saved with %d attributes, but %s has %d", o.id, len(stored), o.class.Name, len(o.flags))
	}
	for slot, flag := range stored {
		o.flags[slot] = flags(flag)
	}
	for slot := 1; slot < len(o.flags); slot++ {
		if err := o.setValue(slot, readValue(r, o.flags[slot])); err != nil {
			return err
		}
	}
	if o.last = nil; r.Bool() {
		o.last = make([]lastSent, len(o.flags))
	}
	for slot := range o.last {
		if o.flags[slot]&sent != 0 {
			o.last[slot] = lastSent{At: alsp.Time(r.Uint()), Data: bytes.Clone(r.Bytes())}
		}
	}
	return r.Err()
}

// savedObject is an object in the first format.
type savedObject struct {
	ID                alsp.ObjectID
	Class             int
	Flags             []flags
	Values            map[int][]byte
	Last              []lastSent
	Announced, Hidden bool
}

func convertFirstFormat(objects []savedObject) (b wire.Buffer, _ error) {
	origin := ""
	for _, o := range objects {
		if o.Last != nil && len(o.Last) != len(o.Flags) {
			return nil, wire.ErrMalformed
		}
		b = appendFlags(appendHeading(b, heading{o.ID, o.Class, o.Announced, o.Hidden}, &origin), o.Flags)
		for slot := 1; slot < len(o.Flags); slot++ {
			if o.Flags[slot]&known != 0 {
				b = b.Bytes(o.Values[slot])
			}
		}
		b = appendLastSent(b, o.Flags, o.Last)
	}
	return b, nil
}
