package federate

import (
	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate/codec"
	"github.com/alsp/alsp/internal/refusal"
)

// Interaction is met by a pointer to a generated interaction. Go infers it.
type Interaction[T any] interface {
	*T
	codec.Message
	IsInteraction()
}

// OnInteraction registers a callback for a kind of interaction and those below it, and so subscribes.
// Parameters that were not sent are zero. Slices in the interaction are valid until the callback returns.
func OnInteraction[T any, P Interaction[T]](f *Federate, callback func(T)) *Callback {
	c := f.lookUp(P(nil).Describe())
	if c.incoming == nil {
		incoming := new(T)
		c.incoming, c.clear = P(incoming), func() { *incoming = *new(T) }
	}
	return f.register(&c.callbacks[received], &function{callback, func(m codec.Message, _ Attribute) { callback(*m.(P)) }})
}

// Send sends an interaction at the [Federate.Earliest] time. The changes made to objects so far go before it.
func Send[T any, P Interaction[T]](f *Federate, interaction T) {
	SendAt[T, P](f, f.Earliest(), interaction)
}

// SendAt is Send with a later time, or with alsp.Untimed for a dispatch.
func SendAt[T any, P Interaction[T]](f *Federate, at alsp.Time, interaction T) {
	c := f.lookUp(P(nil).Describe())
	if c.outgoing == nil {
		c.outgoing = c.New()
	}
	*c.outgoing.(P) = interaction
	f.send(c, at)
}

func (f *Federate) send(c *class, at alsp.Time) {
	if !f.live("Send") || !f.publishes(c) {
		return
	}
	f.publishChanged()
	f.encoder.Reset()
	n := 0
	for slot, name := range c.names {
		data, err := f.encoder.Value(c.outgoing, slot)
		if err != nil {
			f.cannotEncode(c, slot, err)
		} else if data != nil {
			f.values[n].Name, f.values[n].Data = name, data
			n++
		}
	}
	if f.err == nil {
		f.must(f.link.Interact(c.Name, at, f.values[:n]))
	}
}

func (f *Federate) cannotEncode(c *class, slot int, err error) {
	f.must(refusal.New(refusal.Type, "%s of %s: %w", c.names[slot], c.Name, err))
}

func (f *Federate) publishes(c *class) bool {
	return c.published != nil || f.must(refusal.New(refusal.NotPublished, "%s is not published: add it to publish in the configuration", c.Name))
}
