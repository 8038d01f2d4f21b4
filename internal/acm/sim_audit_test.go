package acm

import (
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/acm/store"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

// audit watches for what must never happen, whatever the members do.
type audit struct {
	stamps    map[stampKey][]stamped
	lossTimes map[string]simtime.Time
	// disturbed says that members came or went while the others settled, so that their ghosts need not agree.
	disturbed bool
	// crashed says that a member died, so that each survivor has its own prefix of that member's last updates.
	crashed   bool
	dead      []*actor
	restarted bool // members are going back to a save, each at its own moment
	checked   int
}

type stampKey struct {
	object    model.ObjectID
	attribute string
}

type stamped struct {
	by         *actor
	generation uint32
	at         simtime.Time
}

func newAudit() *audit {
	return &audit{stamps: map[stampKey][]stamped{}, lossTimes: map[string]simtime.Time{}}
}

func slotOf(c *Core, o *store.Object, name string) int {
	slot, _ := c.classes[o.Class].Slot(name)
	return slot
}

// holders returns the running members with whom an attribute is in one of the states that match.
func holders(w *world, id model.ObjectID, name string, match func(store.Lock) bool) []*actor {
	return slices.DeleteFunc(w.running(), func(a *actor) bool {
		o := a.core.known(id)
		return o == nil || !match(o.Slots[slotOf(a.core, o, name)].Lock)
	})
}

func (au *audit) checkOneOwner(w *world, id model.ObjectID) {
	for _, name := range []string{"id", "a", "b", "d"} {
		if owners := holders(w, id, name, store.Lock.Owned); len(owners) > 1 && !au.restarted {
			failf("%s of %v is owned by both %s and %s", name, id, owners[0].name, owners[1].name)
		}
	}
}

// checkStamp fails if two members' updates of one attribute overlap in simulation time.
func (au *audit) checkStamp(a *actor, id model.ObjectID, name string, at simtime.Time) {
	if at == simtime.Untimed || au.crashed || au.restarted {
		return
	}
	o, key := a.core.known(id), stampKey{id, name}
	now := stamped{a, o.Tenure(slotOf(a.core, o, name)).Generation, at}
	for _, s := range au.stamps[key] {
		if s.by.name != a.name && (s.generation == now.generation || s.generation < now.generation && s.at > at || s.generation > now.generation && s.at < at) {
			failf("%s of %v: %s stamps %d in tenure %d, and %s %d in tenure %d", name, id, s.by.name, s.at, s.generation, a.name, at, now.generation)
		}
	}
	au.stamps[key] = append(au.stamps[key], now)
}

func (au *audit) checkLossTime(a *actor, e *Event) {
	if e.Time <= a.log.start.Time || a.config.Observer || !a.log.founder || len(slices.DeleteFunc(slices.Clone(au.dead), func(d *actor) bool { return d.name != e.From })) > 1 {
		return
	}
	if agreed, ok := au.lossTimes[e.From]; ok && agreed != e.Time {
		failf("%s has %s lost at %v, and another member at %v", a.name, e.From, e.Time, agreed)
	}
	au.lossTimes[e.From] = e.Time
}

// checkGhosts compares what a simulation has been shown with what the holders have, once all is quiet.
func (au *audit) checkGhosts(a *actor) {
	unanswered := func(m *member) bool { return m.regulates() && m.epoch < a.core.subscribed.Epoch }
	if au.disturbed || a.config.Observer && (a.core.events.Head() != nil || a.core.find(unanswered) != nil) {
		return // nobody waits for an observer's subscription to arrive
	}
	if a.unanswered != 0 {
		failf("%s has %d lock requests unanswered", a.name, a.unanswered)
	}
	objects := map[model.ObjectID]string{}
	for _, holder := range a.w.running() {
		for _, o := range holder.core.objects.All() {
			if o.Holds() || o.Shown {
				objects[idOf(o)] = holder.core.classes[o.Class].Name
			}
		}
	}
	unsynchronised := func(id model.ObjectID) bool { // nobody waits for an observer's dispatches
		return slices.ContainsFunc(a.w.actors(), func(o *actor) bool { return o.name == id.Origin && o.config.Observer })
	}
	maps.DeleteFunc(objects, func(id model.ObjectID, _ string) bool { return unsynchronised(id) })
	for id, g := range a.ghosts {
		if _, exists := objects[id]; !exists && !g.deleted && !unsynchronised(id) {
			failf("%s has a ghost of %v, which is gone", a.name, id)
		}
	}
	for id, class := range objects {
		au.checkGhost(a, id, class)
	}
}

func (au *audit) checkGhost(a *actor, id model.ObjectID, class string) {
	for _, other := range a.w.running() {
		if origin := other.core.objects[id.Origin]; origin != nil && origin.Deleted.Has(id.Number) && origin.Get(id.Number) == nil && a.core.known(id) != nil && !au.crashed {
			failf("%s knows %v, which %s has as deleted", a.name, id, other.name)
		}
	}
	truth, held := map[string]int64{}, true
	for _, name := range attributesOf(class) {
		from := holders(a.w, id, name, func(l store.Lock) bool { return l != store.Gone })
		if len(from) == 0 && !au.crashed {
			from = slices.DeleteFunc(a.w.running(), func(h *actor) bool { return h.core.heir() != h.core.self || h.core.known(id) == nil })
		}
		if held = held && len(from) == 1; len(from) == 1 {
			o := from[0].core.known(id)
			slot := slotOf(from[0].core, o, name)
			if value, err := from[0].core.classes[o.Class].slots[slot].Type.Int(o.Value(slot)); err == nil {
				truth[name] = value
			}
		}
	}
	s, subscribed := nearest(a.subscribed, class)
	has := func(name string) bool { _, ok := truth[name]; return ok }
	wanted, g := slices.DeleteFunc(slices.Concat(s.create, s.interest), func(name string) bool { return !has(name) }), a.ghosts[id]
	complete := !slices.ContainsFunc(s.create, func(name string) bool { return !has(name) })
	// Nobody hears their own messages, so a member's own values neither show in its ghost nor move it past a filter.
	passes, involved := s.below == 0 || truth["a"] < s.below, slices.ContainsFunc(append(attributesOf(class), "id"), func(name string) bool { return a.everHeld[stampKey{id, name}] })
	switch {
	case !subscribed || au.crashed && (!held || au.touchedByTheDead(id)):
	case g == nil && complete && passes && len(wanted) > 0 && !involved:
		failf("%s has no ghost of %v %v, and subscribes to %v", a.name, id, truth, s)
	case g != nil && complete && !passes && !involved:
		failf("%s has a ghost of %v %v, and subscribes to %v", a.name, id, truth, s)
	case g != nil:
		for _, name := range wanted {
			if au.checked++; g.values[name] != truth[name] && !a.everHeld[stampKey{id, name}] {
				failf("%s has %s of %v as %v, and its holder as %v", a.name, name, id, g.values, truth)
			}
		}
	}
}

func (au *audit) touchedByTheDead(id model.ObjectID) bool {
	return slices.ContainsFunc(au.dead, func(a *actor) bool {
		return slices.ContainsFunc([]string{"id", "a", "b", "c", "d"}, func(name string) bool { return a.everHeld[stampKey{id, name}] })
	})
}
