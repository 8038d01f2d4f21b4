package record

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/alsp/alsp"
)

var seeds = flag.Uint64("seeds", 6, "how many erratic runs to replay")

func dump(t testing.TB, path string, format Format) string {
	t.Helper()
	var out strings.Builder
	check(t, Dump(&out, path, format))
	return out.String()
}

// replayExcept plays all but one member, runs that one, and returns its digest.
func replayExcept(t *testing.T, path string, lookahead alsp.Time, name string, run program) (uint64, []Outcome) {
	contents, err := Survey(path)
	check(t, errors.Join(err, contents.Damage))
	var digest uint64
	var alone sync.WaitGroup
	replay := &Replay{Config: somewhere(), Except: name}
	replay.Ready = func() {
		where := replay.Config
		where.Lookahead = lookahead
		alone.Go(func() { digest = member(t, where, name, run) })
	}
	outcomes, err := replay.Run(t.Context(), contents)
	alone.Wait()
	check(t, err)
	return digest, outcomes
}

func TestAMemberReplayedAloneEndsWithItsDigest(t *testing.T) {
	for seed := range *seeds {
		lookahead := alsp.Time(seed%2) * alsp.Second
		path, digests := recordRun(t, lookahead, erratic(seed), "air", "land", "sea")
		for name, want := range digests {
			got, outcomes := replayExcept(t, path, lookahead, name, erratic(seed))
			if got != want || want == 0 {
				t.Errorf("seed %d: %s ends with %x alone, and with %x in the run", seed, name, got, want)
			}
			for _, o := range outcomes {
				if o.Digest != digests[o.Name] || o.Recorded != o.Digest || o.Refused > 0 {
					t.Errorf("seed %d: without %s, %+v", seed, name, o)
				}
			}
		}
		again, _ := recordRun(t, lookahead, erratic(seed), "air", "land", "sea")
		if agreed, d, err := Diff(path, again); d != nil || err != nil || agreed == 0 {
			t.Errorf("seed %d: two runs agree in %d events: %+v, %v", seed, agreed, d, err)
		}
	}
}

func TestTheOthersPlayOnWhenTheMemberHasChanged(t *testing.T) {
	path, _ := recordRun(t, alsp.Second, erratic(1), "air", "land", "sea")
	_, outcomes := replayExcept(t, path, alsp.Second, "air", erratic(2))
	for _, o := range outcomes {
		if o.Time < 30*alsp.Second || o.Digest == o.Recorded {
			t.Errorf("%+v", o)
		}
	}
}

func TestEventsAreThoseThatASubscriberIsHanded(t *testing.T) {
	var want []byte
	path, _ := recordRun(t, alsp.Second, func(ctx context.Context, sim *alsp.Simulation) error {
		if sim.Name() != "watch" {
			return steady(len(sim.Name()), untwisted)(ctx, sim)
		}
		_, err := sim.Advance(ctx, alsp.Minute, func(e *alsp.Event) { want = Text(want, e) })
		return err
	}, "air", "land", "watch")
	if got := dump(t, path, Text); got != string(want)+"member watch resigned at 61\n" {
		t.Fatalf("recorded:\n%s\nhanded:\n%s", got, want)
	}
}

func TestDiffFindsOneChangeInAMillionEvents(t *testing.T) {
	a, _ := recordRun(t, alsp.Second, steady(5000, untwisted), "air", "land")
	b, _ := recordRun(t, alsp.Second, steady(5000, func(name string, step, object int) float64 {
		if name == "land" && step == 4990 && object == 7 {
			return 1e-9
		}
		return 0
	}), "air", "land")
	_, d, err := Diff(a, b)
	check(t, err)
	if d == nil || d.Event != 4989*200+108 || d.Member != "land" || d.Time != 4990*alsp.Second || !slices.Equal(d.Values, []string{"fuel"}) {
		t.Fatalf("%+v", d)
	}
}

func TestDiffFallsBackOnDispatches(t *testing.T) {
	shoot := func(power float64) string {
		path, _ := recordRun(t, alsp.Second, func(_ context.Context, sim *alsp.Simulation) error {
			return sim.Interact("Shot", alsp.Untimed, alsp.Float("power", power))
		}, "air")
		return path
	}
	_, d, err := Diff(shoot(1), shoot(2))
	if check(t, err); d == nil || d.Member != "air" || d.Lines != [2]string{`interaction Shot {"power":1}`, `interaction Shot {"power":2}`} {
		t.Fatalf("%+v", d)
	}
}

func TestTheReaderKeepsLittleInHand(t *testing.T) {
	path, _ := recordRun(t, alsp.Second, steady(5000, untwisted), "air", "land")
	r, err := Open(path)
	check(t, err)
	defer r.Close()
	for ; err == nil; _, err = r.Next() {
		if len(r.pending) > 5000 {
			t.Fatalf("it holds %d of 10000 steps", len(r.pending))
		}
	}
}

func TestARecordingFromMidRunBeginsWithTheObjectsAndCanBePlayed(t *testing.T) {
	where := somewhere()
	var end func() string
	member(t, where, "air", steady(5, func(_ string, step, object int) float64 {
		if step == 3 && object == 1 {
			end = attach(t, where)
		}
		return 0
	}))
	path := end()
	text := dump(t, path, Text)
	for _, line := range []string{`create air:8 Unit from air {"fuel":4}`, `update air:0 from air at 3 {"fuel":0}`, `update air:3 from air at 3 {"fuel":3}`, "delete air:99 from air at 6 resigned"} {
		if strings.Count(text, line+"\n") != 1 {
			t.Errorf("%q is not there once", line)
		}
	}
	contents, err := Survey(path)
	check(t, err)
	replay := Replay{Config: somewhere()}
	replay.Config.Pace = 100
	if outcomes, err := replay.Run(t.Context(), contents); err != nil || outcomes[0].Time != 5*alsp.Second || outcomes[0].Refused > 0 {
		t.Fatal(outcomes, err)
	}
}

func TestALateJoinerAndALossAreRecordedAndPlayed(t *testing.T) {
	where := somewhere()
	end := attach(t, where)
	member(t, where, "air", steady(5, func(_ string, step, object int) float64 {
		if step == 3 && object == 0 {
			member(t, where, "late", func(_ context.Context, sim *alsp.Simulation) error {
				id, err := sim.Register(1, "Unit")
				return errors.Join(err, sim.Update(id, 3*alsp.Second), errDies)
			})
		}
		return 0
	}))
	path := end()
	for _, start := range []string{"\nmember late joined at 3", "\ncreate late:1 Unit from late at 3", " lost\nmember late lost at "} {
		if !strings.Contains(dump(t, path, Text), start) {
			t.Errorf("%q is missing", start)
		}
	}
	contents, err := Survey(path)
	check(t, err)
	outcomes, err := (&Replay{Config: somewhere()}).Run(t.Context(), contents)
	if err != nil || outcomes[1].Time != 2*alsp.Second || outcomes[0].Refused+outcomes[1].Refused > 0 {
		t.Fatal(outcomes, err)
	}
}

func TestADamagedRecordingGivesWhatIsIntact(t *testing.T) {
	path, _ := recordRun(t, alsp.Second, steady(1000, untwisted), "air")
	whole := dump(t, path, Text)
	data, err := os.ReadFile(path)
	check(t, err)
	flipped := bytes.Clone(data)
	flipped[len(data)*3/4] ^= 1
	for name, damaged := range map[string][]byte{"cut short": data[:len(data)*3/4], "damaged before byte": flipped} {
		copied := filepath.Join(t.TempDir(), "damaged")
		check(t, os.WriteFile(copied, damaged, 0o600))
		var out strings.Builder
		damage, ok := errors.AsType[*Damage](Dump(&out, copied, Text))
		if !ok || !strings.Contains(damage.Error(), name) || out.Len() < len(whole)/2 || !strings.HasPrefix(whole, out.String()) {
			t.Fatalf("%s: %d of %d bytes, and %v", name, out.Len(), len(whole), damage)
		}
		if complete := int(damage.Before.Seconds()-1) * 100; strings.Count(out.String(), "\n") < complete {
			t.Fatalf("%v, but %d events are not there", damage, complete)
		}
		if _, d, err := Diff(path, copied); d != nil || !errors.As(err, &damage) {
			t.Fatal(d, err)
		}
	}
}

func TestOtherFilesAreRefusedAndKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes")
	for content, want := range map[string]string{"name: joint\nobjects: {}": "not a recording", signature + "\x09\x00\x00\x00": "version 9"} {
		check(t, os.WriteFile(path, []byte(content), 0o600))
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Error(want, err)
		}
	}
	check(t, os.WriteFile(path, []byte("precious"), 0o600))
	_, err := Create(path)
	if kept, _ := os.ReadFile(path); err == nil || string(kept) != "precious" {
		t.Fatalf("%q, %v", kept, err)
	}
}

func TestTextStaysText(t *testing.T) {
	path, _ := recordRun(t, alsp.Second, func(_ context.Context, sim *alsp.Simulation) error {
		id, err := sim.Register(1, "Unit")
		return errors.Join(err, sim.Update(id, alsp.Second, alsp.String("name", " =1+2,\x1b[2J\u009b\u202e"), alsp.JSON("spot", []byte(`{"x":-1,"y":"-Infinity"}`))))
	}, "@air")
	heading, format, err := CSV(testModel, "Unit")
	check(t, err)
	want := `time,event,from,object,class,name,fuel,spot.x,spot.y
1,create,'@air,'@air:1,Unit,"' =1+2,\u001b[2J\u009b\u202e",,-1,'-Infinity
1,delete,'@air,'@air:1,Unit,,,,
`
	if got := string(heading) + dump(t, path, format); got != want {
		t.Errorf("got\n%s", got)
	}
	lines := dump(t, path, JSONLines)
	for line := range strings.Lines(lines) {
		if !json.Valid([]byte(line)) {
			t.Error("no JSON:", line)
		}
	}
	if all := lines + dump(t, path, Text); strings.ContainsAny(all, "\x1b\u009b\u202e") {
		t.Errorf("%q", all)
	}
}

// FuzzRead changes the frames themselves, since the checksums would stop any change to a file.
func FuzzRead(f *testing.F) {
	path, _ := recordRun(f, alsp.Second, erratic(1), "air")
	data, err := os.ReadFile(path)
	check(f, err)
	frames, err := io.ReadAll(s2.NewReader(bytes.NewReader(data[len(signature)+4:])))
	check(f, err)
	f.Add(frames)
	f.Fuzz(func(t *testing.T, frames []byte) {
		file := bytes.NewBuffer(binary.LittleEndian.AppendUint32([]byte(signature), version))
		w := s2.NewWriter(file, s2.WriterBlockSize(blockSize), s2.WriterConcurrency(1))
		_, _ = w.Write(frames)
		path := filepath.Join(t.TempDir(), "fuzzed")
		check(t, errors.Join(w.Close(), os.WriteFile(path, file.Bytes(), 0o600)))
		if err := Dump(io.Discard, path, JSONLines); err != nil && !errors.As(err, new(*Damage)) {
			t.Fatal(err)
		}
		contents, err := Survey(path)
		check(t, err)
		for _, j := range contents.Journals {
			check(t, j.Dump(io.Discard))
		}
	})
}
