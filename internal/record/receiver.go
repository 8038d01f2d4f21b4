package record

import (
	"github.com/alsp/alsp/internal/acm/record"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/internal/wire"
)

// A recorder lags, so it can hear of a loss from a survivor while the end of the lost member's journal is still unread.
// Its core would cut the member off at once. So that waits until nothing more is there from the member.

// drops is the network as the core uses it.
type drops struct {
	*stream.Node
	polling bool
	waiting map[wire.Peer]string // the reason for each
	stirred bool                 // one of them may have more
}

func (d *drops) Drop(peer wire.Peer, why string) {
	if d.polling {
		d.waiting[peer], d.stirred = why, true
	} else {
		d.Node.Drop(peer, why)
	}
}

// receiver stands before the core, and notes who detaches.
type receiver Recorder

func (r *receiver) poll() (got bool, err error) {
	d := &r.drops
	d.polling = true
	for got, err = d.Poll(r); err == nil && len(d.waiting) > 0; _, err = d.Poll(r) {
		if !d.stirred {
			for peer, why := range d.waiting {
				d.Node.Drop(peer, why)
			}
			clear(d.waiting)
		}
		d.stirred = false
	}
	d.polling = false
	return got, err
}

func (r *receiver) Ready() { r.core.Ready() }

func (r *receiver) Data(from wire.Peer, data []byte) {
	if _, lost := r.drops.waiting[from]; !lost {
		r.core.Data(from, data)
		return
	}
	r.drops.stirred = true
	record.Each(data, func(entries *record.Record) {
		if entries.Kind == record.Journal && len(entries.Body) > 0 {
			r.write(frameJournal, r.ids[from], entries.Body)
		}
	})
}

func (r *receiver) Up(peer wire.Peer, id wire.NodeID) {
	r.ids[peer] = id
	r.core.Up(peer, id)
}

func (r *receiver) Down(peer wire.Peer, why string) {
	delete(r.drops.waiting, peer)
	r.tag = record.AppendTag(r.tag[:0], r.core.LossTime(peer))
	r.write(frameGone, r.ids[peer], r.tag)
	r.core.Down(peer, why)
}
