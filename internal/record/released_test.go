package record

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Each recording in testdata was written by the first alsp with its version of the format. The text beside it is what
// that alsp printed of it: the events, then each member's calls. Neither is ever to be made again.
func TestReleasedRecordingsOpenWhole(t *testing.T) {
	paths, err := filepath.Glob("../../testdata/recordings/*/*.alsprec")
	if err != nil || len(paths) == 0 {
		t.Fatal("no recordings", err)
	}
	for _, path := range paths {
		want, err := os.ReadFile(strings.TrimSuffix(path, "alsprec") + "txt")
		check(t, err)
		contents, err := Survey(path)
		check(t, err)
		check(t, contents.Damage)
		var got strings.Builder
		err = Dump(&got, path, Text)
		for _, j := range slices.SortedFunc(slices.Values(contents.Journals), func(a, b *Journal) int { return strings.Compare(a.Name, b.Name) }) {
			err = errors.Join(err, j.Dump(&got))
		}
		if check(t, err); got.String() != string(want) {
			t.Errorf("%s reads as\n%s", path, &got)
		}
	}
}

func TestAReleasedRecordingReplaysWithItsDigests(t *testing.T) {
	contents, err := Survey("../../testdata/recordings/v1/calls.alsprec")
	check(t, err)
	outcomes, err := (&Replay{Config: somewhere()}).Run(t.Context(), contents)
	if err != nil || len(outcomes) != 3 {
		t.Fatal(outcomes, err)
	}
	for _, o := range outcomes {
		if o.Digest != o.Recorded || o.Digest == 0 || o.Refused > 0 {
			t.Errorf("%+v", o)
		}
	}
}
