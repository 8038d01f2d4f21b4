package linktest

import (
	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
)

const second = alsp.Second

var (
	signals = federate.Declaration{Class: "Signal", Interaction: true}
	vessels = federate.Declaration{Class: "Vessel"}
	first   = alsp.ObjectID{Origin: "a", Number: 1}
	other   = alsp.ObjectID{Origin: "a", Number: 2}
)

var scenarios = []struct {
	name string
	a, b func(*member)
}{
	{"events come in time order", func(m *member) {
		m.start(signals)
		m.signal(3*second, 1)
		m.signal(2*second, 2)
		m.signal(2*second, 3)
		m.signal(7*second, 4)
		m.stepTo(9)
		m.got()
	}, func(m *member) {
		m.start(signals)
		m.wait(m.Next, 9, 2)
		m.got("interaction Signal code=2 at 2", "interaction Signal code=3 at 2")
		m.wait(m.Advance, 6, 6)
		m.got("interaction Signal code=1 at 3")
		m.wait(m.Next, 9, 7)
		m.wait(m.Next, 9, 9)
		m.got("interaction Signal code=4 at 7")
	}},
	{"a kind covers those below it", func(m *member) {
		m.start()
		m.must(m.Interact("Signal.Distress", second, []federate.Value{value("code", 1), value("souls", 9)}))
		m.signal(second, 2)
		m.stepTo(2)
	}, func(m *member) {
		m.start(federate.Declaration{Class: "Signal.Distress", Interaction: true})
		m.stepTo(2)
		m.got("interaction Signal.Distress code=1 souls=9 at 1")
	}},
	{"objects are created, updated and deleted", func(m *member) {
		m.start(vessels)
		m.must(m.Register(1, "Vessel.Tug", nil))
		m.must(m.Register(2, "Vessel", nil))
		m.update(first, 1, value("speed", 1), value("fuel", 2))
		m.update(other, 1)
		m.update(first, 2, value("fuel", 3))
		m.must(m.Delete(first, 3*second))
		m.stepTo(5)
		m.got()
	}, func(m *member) {
		m.start(vessels)
		m.stepTo(3)
		m.got("create a:1 fuel=2 speed=1", "create a:2", "update a:1 fuel=3 at 2", "delete a:1")
		m.stepTo(9)
		m.got("delete a:2")
	}},
	{"create sets, interests and filters", func(m *member) {
		m.start()
		m.must(m.Register(1, "Vessel.Tug", nil))
		m.update(first, 1, value("speed", 20), value("load", 1))
		m.update(first, 2, value("fuel", 2))
		m.update(first, 3, value("load", 3))
		m.update(first, 4, value("speed", 5))
		m.update(first, 5, value("speed", 30))
		m.stepTo(7)
	}, func(m *member) {
		m.start(federate.Declaration{Class: "Vessel.Tug", Attributes: []string{}, Create: []string{"fuel"}, Where: "speed > 10"})
		m.stepTo(1)
		m.got()
		m.stepTo(5)
		m.got("create a:1 fuel=2 speed=20", "delete a:1 filtered", "create a:1 fuel=2 speed=30")
	}},
	{"subscriptions change during the run", func(m *member) {
		m.start()
		m.must(m.Register(1, "Vessel", nil))
		m.update(first, 1, value("speed", 1))
		m.stepTo(12)
		m.update(first, 13, value("speed", 2))
		m.stepTo(15)
	}, func(m *member) {
		m.start()
		m.stepTo(2)
		m.must(m.Subscribe(vessels))
		m.stepTo(8)
		m.got("create a:1 speed=1")
		m.must(m.Unsubscribe(vessels))
		m.stepTo(14)
		m.got("delete a:1 filtered")
	}},
	{"ownership moves", func(m *member) {
		m.start(vessels)
		m.must(m.Register(1, "Vessel", []string{"fuel"}))
		m.update(first, 1, value("speed", 1))
		m.refused(m.Update(first, second, []federate.Value{value("fuel", 1)}), alsp.ErrNotOwner)
		m.stepTo(10)
		m.got("wanted a:1 speed")
		m.must(m.Release(first, 11*second, []string{"speed"}))
		m.stepTo(22)
		m.got("update a:1 fuel=4 speed=3 at 21")
	}, func(m *member) {
		m.start(vessels)
		m.stepTo(1)
		m.must(m.Acquire(first, 2*second, []string{"fuel"}))
		m.stepTo(5)
		m.must(m.Acquire(first, 6*second, []string{"speed"}))
		m.stepTo(14)
		m.got("create a:1 speed=1", "locked a:1 fuel", "denied a:1 speed")
		m.must(m.Acquire(first, 15*second, []string{"speed"}))
		m.stepTo(20)
		m.got("locked a:1 speed")
		m.update(first, 21, value("speed", 3), value("fuel", 4))
		m.stepTo(23)
	}},
	{"part of a filtered object is owned until the object ends", func(m *member) {
		m.start()
		m.must(m.Register(1, "Vessel", []string{"fuel"}))
		m.update(first, 1, value("speed", 20))
		m.update(first, 7, value("speed", 5))
		m.stepTo(9)
		m.must(m.Delete(first, 10*second))
		m.stepTo(12)
	}, func(m *member) {
		m.start(federate.Declaration{Class: "Vessel", Where: "speed > 10"})
		m.stepTo(1)
		m.ownsPart(first, false)
		m.must(m.Acquire(first, 2*second, []string{"fuel"}))
		m.stepTo(8)
		m.ownsPart(first, true)
		m.stepTo(11)
		m.ownsPart(first, false)
		m.got("create a:1 speed=20", "locked a:1 fuel", "delete a:1 filtered")
	}},
	{"dispatches precede a synchronisation point", func(m *member) {
		m.start()
		m.signal(alsp.Untimed, 1)
		m.sync("again")
		m.sync("read")
		m.signal(alsp.Untimed, 2)
		m.sync("again")
	}, func(m *member) {
		m.start(signals)
		m.sync("again")
		m.got("interaction Signal code=1")
		m.sync("read")
		m.sync("again")
		m.got("interaction Signal code=2")
	}},
	{"refusals", func(m *member) {
		m.start()
		m.refused(m.Interact("Signal", second/2, nil), alsp.ErrTooEarly)
		m.refused(m.Interact("Noise", second, nil), alsp.ErrNotPublished)
		m.refused(m.Update(other, second, nil), alsp.ErrUnknown)
		m.must(m.Register(1, "Vessel", nil))
		m.refused(m.Register(1, "Vessel", nil), alsp.ErrDuplicate)
		m.stepTo(2)
	}, func(m *member) {
		m.start(signals)
		m.stepTo(2)
		m.got()
	}},
	{"a save takes every member's state", func(m *member) {
		m.start()
		m.must(m.Save("early", 2*second))
		m.stepTo(5)
		m.got("save early")
	}, func(m *member) {
		m.start()
		m.stepTo(5)
		m.got("save early")
	}},
}
