package console

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/record"
	"github.com/alsp/alsp/model"
)

var fleet = model.MustParse(`
name: fleet
types:
  Position: {lat: float64, lon: float64}
  Vector: {x: float64, y: float64, z: float64}
objects:
  Ship: {velocity: Vector, callsign: string, position: Position, fuel: float64}
interactions:
  Hail: {to: object}
`)

func ship(n int) alsp.ObjectID { return alsp.ObjectID{Origin: "navy", Number: uint64(n)} }

// event takes names and JSON values in turn.
func event(t *testing.T, what alsp.EventType, second, number int, values ...string) *alsp.Event {
	t.Helper()
	e := &alsp.Event{Type: what, Time: alsp.Time(second) * alsp.Second, From: "navy", Object: ship(number), Class: fleet.Classes[1]}
	if what == alsp.Interaction {
		e.Object, e.Class = alsp.ObjectID{}, fleet.Kinds[1]
	}
	for value := range slices.Chunk(values, 2) {
		slot, err := e.Class.Slot(value[0])
		check(t, err)
		a := e.Class.Attributes[slot]
		data, err := a.Type.FromJSON(nil, []byte(value[1]))
		check(t, err)
		e.Values = append(e.Values, alsp.Field{Attribute: a, Slot: slot, Data: data})
	}
	return e
}

// picture is what a page makes of frames.
type picture struct {
	change  uint64
	markers map[uint64]marker
}

type marker struct {
	style
	lat, lon int64
}

func (p *picture) catchUp(w *world) (whole bool) {
	f := w.frameSince(p.change)
	if p.change = f.Change; f.Whole {
		p.markers = map[uint64]marker{}
	}
	for _, key := range f.Deleted {
		delete(p.markers, key)
	}
	for _, s := range f.Styles {
		p.markers[s.Key] = marker{s, p.markers[s.Key].lat, p.markers[s.Key].lon}
	}
	for move := range slices.Chunk(f.Moves, 3) {
		p.markers[uint64(move[0])] = marker{p.markers[uint64(move[0])].style, move[1], move[2]}
	}
	return f.Whole
}

func TestAPageCatchesUpHoweverMuchItMissed(t *testing.T) {
	w, random := newWorld(), rand.New(rand.NewPCG(7, 7))
	var page picture
	var restarts int
	for _, missed := range []int{1, 1, 3, 10, 100, 5, 1000, 20 * tombstones, 2, 50} {
		for range missed {
			n, figure := random.IntN(20), strconv.Itoa(random.IntN(100))
			switch random.IntN(3) {
			case 0:
				gone := event(t, alsp.Delete, 0, n)
				gone.Reason = []string{"deleted", "resigned"}[random.IntN(2)]
				w.apply(gone)
			case 1:
				w.apply(event(t, alsp.Create, 0, n, "callsign", strconv.Quote(figure)))
			default:
				w.apply(event(t, alsp.Update, 0, n, "position", `{"lat":`+figure+`,"lon":1}`))
			}
		}
		if page.catchUp(w) {
			restarts++
		}
		var fresh picture
		if fresh.catchUp(w); !maps.Equal(page.markers, fresh.markers) || len(fresh.markers) != len(w.objects) {
			t.Fatalf("after missing %d changes the page has\n%v\nand a new one\n%v", missed, page.markers, fresh.markers)
		}
	}
	if restarts != 2 {
		t.Errorf("the page started %d times; want once at first and once after the long gap", restarts)
	}
}

func TestAnUpdateThatCrossedADeleteBringsNothingBack(t *testing.T) {
	w := newWorld()
	for _, what := range []alsp.EventType{alsp.Create, alsp.Delete, alsp.Update} {
		w.apply(event(t, what, 0, 1, "fuel", "1"))
	}
	if len(w.objects) != 0 {
		t.Error("the ship is back")
	}
}

func TestAnInteractionHappensWhereItsObjectIs(t *testing.T) {
	w := newWorld()
	w.apply(event(t, alsp.Create, 1, 7, "callsign", `"Ajax"`, "position", `{"lat":50,"lon":-4}`, "velocity", `{"x":1,"y":2,"z":3}`))
	w.apply(&alsp.Event{Type: alsp.Lost, From: "army"})
	for range 3 * journalLength {
		w.apply(event(t, alsp.Interaction, 2, 0, "to", `"navy:7"`))
	}
	log := w.frameSince(0).Log
	if last := log[len(log)-1]; last.Label != "Ajax" || !slices.Equal(last.At, []float64{50, -4}) {
		t.Errorf("the hail is %+v", last)
	}
	if len(log) != 2+journalLength || log[1].Type != "lost" {
		t.Errorf("the log has %d lines, and the second is %+v", len(log), log[1])
	}
}

func TestHistoryCoversTheWholeLifeInBoundedRoom(t *testing.T) {
	w := newWorld()
	const updates = 20_000
	for second := range updates {
		w.apply(event(t, alsp.Update, second, 1, "fuel", strconv.Itoa(second)))
	}
	samples := w.detail(ship(1), "fuel").History
	if n := len(samples); n > mostSamples || n < mostSamples/2 || samples[n-1].Time < updates*99/100*alsp.Second {
		t.Fatalf("%d samples, up to %v", n, samples[n-1].Time)
	}
	for i, s := range samples {
		if s.Time != alsp.Time(i)*samples[1].Time || string(s.Value) != s.Time.String() {
			t.Fatalf("sample %d is %s at %v", i, s.Value, s.Time)
		}
	}
}

func TestSearch(t *testing.T) {
	w := newWorld()
	w.apply(event(t, alsp.Create, 0, 10, "callsign", `"Ajax"`, "fuel", "0.125"))
	w.apply(event(t, alsp.Create, 0, 9, "callsign", `"Éole"`, "fuel", "125"))
	for search, want := range map[string]string{
		"": "Éole Ajax", "ship": "Éole Ajax", "JAX": "Ajax", "éole": "Éole", "125": "Éole", "fuel=0.1": "Ajax", "navy:9 ajax": "", "owner=navy": "Éole Ajax",
	} {
		var got []string
		for _, r := range w.table(search, 0, 10).Rows {
			got = append(got, r.Label)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q finds %q, not %q", search, got, want)
		}
	}
}

func TestDamagedValuesStillMakeAPage(t *testing.T) {
	w, e := newWorld(), event(t, alsp.Create, 0, 1, "callsign", `"Ajax"`, "position", `{"lat":50,"lon":-4}`)
	for i := range e.Values {
		e.Values[i].Data = e.Values[i].Data[:3]
	}
	w.apply(e)
	text, err := json.Marshal([]any{w.frameSince(0), w.table("", 0, 1), w.detail(ship(1), "position")})
	if err != nil || !strings.Contains(string(text), "does not fit") {
		t.Errorf("%s, %v", text, err)
	}
}

type sliceReel struct {
	events []*alsp.Event
	end    error
}

func (r *sliceReel) Close() error { return nil }

func (r *sliceReel) Owner(id alsp.ObjectID) string { return id.Origin }

func (r *sliceReel) Next() (e *alsp.Event, err error) {
	if len(r.events) == 0 {
		return nil, r.end
	}
	e, r.events = r.events[0], r.events[1:]
	return e, nil
}

func voyage(t *testing.T, end error) *Playback {
	t.Helper()
	var events []*alsp.Event
	for second := 10; second < 1010; second++ {
		events = append(events, event(t, alsp.Create, second, second%7, "fuel", strconv.Itoa(second)), event(t, alsp.Delete, second, second%11))
	}
	p, err := NewPlayback("voyage", func() (Reel, error) { return &sliceReel{events, end}, nil })
	check(t, err)
	return p
}

func TestScrubbingInAnyOrderGivesTheSamePicture(t *testing.T) {
	values := func(p *Playback, second int) (all [][]pair) {
		check(t, p.obey(t.Context(), command{Do: "seek", Time: alsp.Time(second) * alsp.Second}))
		for _, r := range p.world.table("", 0, mostRows).Rows {
			all = append(all, r.Values)
		}
		return all
	}
	scrubbed := voyage(t, io.EOF)
	for _, second := range []int{500, 499, 900, 20, 5000, 0, 333} {
		if got, want := values(scrubbed, second), values(voyage(t, io.EOF), second); !reflect.DeepEqual(got, want) {
			t.Errorf("at %d: %s, not %s", second, got, want)
		}
	}
	check(t, scrubbed.obey(t.Context(), command{Do: "step"}))
	if r := scrubbed.report(); r.Time != 334*alsp.Second || r.State != "paused" {
		t.Errorf("a step from 333 leaves it %s at %v", r.State, r.Time)
	}
}

func TestARecordingShowsWhoOwnsAnObjectUntilItIsLost(t *testing.T) {
	p, err := NewPlayback("handover", func() (Reel, error) { return record.Open("../../testdata/recordings/v3/handover.alsprec") })
	check(t, err)
	defer p.Close()
	for second, want := range map[alsp.Time]string{1: "air", 10: "land", 12: ""} {
		check(t, p.obey(t.Context(), command{Do: "seek", Time: second * alsp.Second}))
		owner := ""
		if d := p.world.detail(alsp.ObjectID{Origin: "air", Number: 1}, ""); d != nil {
			owner = d.Owner
		}
		if owner != want {
			t.Errorf("at %d the owner is %q, want %q", second, owner, want)
		}
	}
}

func TestADamagedRecordingShowsWhatIsIntact(t *testing.T) {
	r := voyage(t, errors.New("it is cut at 1010")).report()
	counted := 0
	for _, n := range r.Members[0].Activity {
		counted += n
	}
	if r.Headline != "2000 events are intact: it is cut at 1010" || r.Begin != 10*alsp.Second || r.End != 1009*alsp.Second || counted != 2000 {
		t.Errorf("%+v", r)
	}
}

func TestAMemberThatHasResignedIsShownAtItsLastTime(t *testing.T) {
	live := NewLive("test")
	live.take(alsp.Status{Members: []alsp.MemberStatus{{Name: "air", Time: alsp.Minute, Lookahead: alsp.Second}}}, "")
	live.world.apply(&alsp.Event{Type: alsp.Resigned, From: "air", Time: alsp.Hour + alsp.Second})
	live.take(alsp.Status{}, "")
	if r := live.report(); r.State != "ended" || r.Members[0].Time != alsp.Hour {
		t.Errorf("%+v", r)
	}
}
