package simtime

import (
	"errors"
	"math"
	"testing"

	"github.com/alsp/alsp/internal/refusal"
)

func TestParseRoundsToTheNanosecondAndPrintsPlainly(t *testing.T) {
	for text, want := range map[string]string{
		"5": "5", "0.250": "0.25", "1e3": "1000", "25E-2": "0.25", ".5": "0.5", "end": "end", "-0": "0", "0e999999": "0",
		"0.0000000005": "0.000000001", "0.0000000004": "0", "1e-99": "0", "100": "100",
		"9000000000.000000001": "9000000000.000000001",
	} {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]error{
		"": refusal.Syntax, "soon": refusal.Syntax, "1.2.3": refusal.Syntax, "1e": refusal.Syntax,
		"-1": refusal.Type, "1e10": refusal.Type, "9223372036.854775807": refusal.Type,
	} {
		if _, err := Parse(text); !errors.Is(err, want) {
			t.Errorf("Parse(%q) fails with %v, want %v", text, err, want)
		}
	}
}

func TestParseSpan(t *testing.T) {
	for text, want := range map[string]Time{"90": 90 * Second, "250ms": Second / 4, "2 min": 120 * Second, "1.5d": 129600 * Second} {
		if got, err := ParseSpan(text); got != want || err != nil {
			t.Errorf("ParseSpan(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "h", "-1s", "5ns", "end", "200000d"} {
		if got, err := ParseSpan(text); !errors.Is(err, refusal.Syntax) {
			t.Errorf("ParseSpan(%q) = %v, %v", text, got, err)
		}
	}
}

func TestBadSecondsNeverMakeADispatch(t *testing.T) {
	for _, s := range []float64{-1e-9, -1, math.NaN(), math.Inf(-1)} {
		if got := FromSeconds(s); got >= Untimed {
			t.Errorf("FromSeconds(%v) = %d", s, got)
		}
	}
}

func TestAfterIsAlwaysLater(t *testing.T) {
	for _, tag := range []Tag{{0, 0}, {5, 2}, {End - 1, 0}, {End, 0}, {End, 4}} {
		for _, lookahead := range []Time{0, 1, Second, End} {
			if got := tag.After(lookahead); !tag.Before(got) {
				t.Errorf("%v after %v = %v", tag, lookahead, got)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("12.5e-3")
	f.Fuzz(func(t *testing.T, text string) {
		if span, _ := ParseSpan(text); span < 0 || span == End {
			t.Errorf("%q reads as the span %v", text, span)
		}
		if first, err := Parse(text); err == nil {
			if again, err := Parse(first.String()); err != nil || again != first {
				t.Errorf("%q reads as %v, and that as %v, %v", text, first, again, err)
			}
		}
	})
}
