package acm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/alsp/alsp/internal/acm/interest"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/model"
)

var (
	simClasses = []string{"Unit", "Unit.Ground"}
	simKinds   = []string{"Fire", "Fire.Big", "Radio"}
)

// attributesOf lists those that the scripts use. Attribute d only ever changes by dispatch, the others by event,
// since a mix of the two on one attribute has no defined last value.
func attributesOf(class string) []string {
	if class == "Unit" {
		return []string{"a", "b", "d"}
	}
	return []string{"a", "b", "c", "d"}
}

func (a *actor) some(of []string) []string {
	return slices.DeleteFunc(slices.Clone(of), func(string) bool { return a.roll(2) == 0 })
}

func (a *actor) declare() {
	a.must(a.core.Publish("Unit", []string{"a", "b", "d"}))
	a.must(a.core.Publish("Unit.Ground", []string{"c"}))
	a.log.lookahead, a.log.kinds = a.config.Lookahead, map[string]bool{}
	for _, kind := range simKinds {
		a.must(a.core.PublishKind(kind, true))
		if branch := Branch(a.roll(3)); branch != Inherit {
			a.must(a.core.SubscribeKind(kind, branch))
			a.log.kinds[kind] = branch == Pass
		}
	}
	for _, class := range simClasses {
		if !a.noObjects && a.roll(3) > 0 {
			a.subscribe(class)
		}
	}
	a.log.classes = maps.Clone(a.subscribed)
}

func (a *actor) subscribe(class string) {
	s, filter := subscription{interest: a.some(attributesOf(class))}, ""
	if a.changes && a.roll(2) == 0 {
		s.create = a.some(attributesOf(class)[:2])
	}
	if a.changes && a.roll(3) == 0 {
		s.below = 30 + int64(a.roll(40))
		filter = fmt.Sprint("a < ", s.below)
	}
	a.try(fmt.Sprint("subscribe ", class, s), a.core.Subscribe(class, interest.Subscription{Create: s.create, Interest: s.interest, Filter: filter}))
	if s.below > 0 {
		s.create = append(s.create, "a")
	}
	a.subscribed[class] = s
}

func (a *actor) stamp() simtime.Time {
	if a.config.Observer || a.untimed && a.roll(3) == 0 {
		return simtime.Untimed
	}
	return a.core.Earliest() + simtime.Time(a.roll(2)*a.roll(9))
}

func (a *actor) doSomething() {
	known := slices.SortedFunc(maps.Keys(a.ghosts), func(x, y model.ObjectID) int {
		return cmp.Or(cmp.Compare(x.Origin, y.Origin), cmp.Compare(x.Number, y.Number))
	})
	if !a.changes {
		known = slices.DeleteFunc(known, func(id model.ObjectID) bool { return id.Origin != a.name })
	}
	choice, at := a.roll(20), a.stamp()
	switch {
	case choice < 4 || a.noObjects:
		a.serial++
		kind := simKinds[a.roll(len(simKinds))]
		a.try(fmt.Sprint("interaction ", kind, " ", int64(at)), a.core.Interact(kind, at, []Value{Int("n", a.serial)}))
		a.log.sent(message{at: at, kind: Interaction, class: kind, values: map[string]int64{"n": a.serial}, tick: a.w.tick})
	case len(known) == 0 || choice == 4 && a.registered < 4:
		a.register()
	case choice < 12 || !a.changes && choice < 19:
		a.update(known[a.roll(len(known))], at)
	case choice == 19:
		if id := known[a.roll(len(known))]; a.try(fmt.Sprint("delete ", id, " ", int64(at)), a.core.Delete(id, at)) {
			a.log.sent(message{at: at, kind: Delete, id: id, class: a.ghosts[id].class})
			a.ghosts[id].deleted = true
		}
	default:
		a.request(choice, known[a.roll(len(known))], at)
	}
}

func (a *actor) register() {
	class, unlocked := simClasses[a.roll(2)], []string(nil)
	if a.changes {
		unlocked = a.some([]string{"b"})
	}
	a.registered++
	if id, err := a.core.Register(a.firstNumber+a.registered, class, unlocked); a.try(fmt.Sprint("register ", id, " ", class, unlocked), err) {
		a.ghosts[id] = &ghost{class, map[string]int64{}, false}
		for _, name := range append(attributesOf(class), "id") {
			a.everHeld[stampKey{id, name}] = true
		}
	}
}

func (a *actor) update(id model.ObjectID, at simtime.Time) {
	class, states, err := a.core.Locks(id)
	if err != nil {
		return
	}
	var values []Value
	plain := map[string]int64{}
	for _, name := range attributesOf(class.Name) {
		if slot, _ := class.Slot(name); states[slot] == Locked && (name == "d") == (at == simtime.Untimed) && a.roll(4) > 0 {
			plain[name] = int64(a.roll(100))
			values = append(values, Int(name, plain[name]))
		}
	}
	if len(values) > 0 && a.try(fmt.Sprint("update ", id, " ", int64(at), plain), a.core.Update(id, at, values)) {
		a.log.sent(message{at: at, kind: Update, id: id, class: class.Name, values: plain})
		for name := range plain {
			a.audit.checkStamp(a, id, name, at)
		}
	}
}

func (a *actor) request(choice int, id model.ObjectID, at simtime.Time) {
	class := a.ghosts[id].class
	attributes := a.some(append(attributesOf(class), "id"))
	what := fmt.Sprint(id, attributes, int64(at))
	switch {
	case choice < 15:
		if a.try("lock "+what, a.core.Lock(id, at, attributes)) {
			a.unanswered += len(attributes)
		}
	case choice < 17:
		for _, name := range attributes {
			a.try(fmt.Sprint("unlock ", id, " ", name, " ", int64(at)), a.core.Unlock(id, at, []string{name}))
		}
	case choice == 17 && a.roll(2) == 0:
		a.try("refresh "+what, a.core.Refresh(id, at, attributes))
	case choice == 17:
		a.try("refresh class "+what, a.core.RefreshClass(class, at, attributes))
	case a.roll(4) == 0:
		a.try("unsubscribe "+class, a.core.Unsubscribe(class))
		delete(a.subscribed, class)
	default:
		a.subscribe(simClasses[a.roll(2)])
	}
}
