package suggest

import "testing"

func TestHint(t *testing.T) {
	known := []string{"strength", "supply", "lon", "lat", "Side", "x"}
	for name, want := range map[string]string{
		"strenght": "strength", "suply": "supply", "side": "Side", "lta": "lat", "lot": "lat",
		"altitude": "", "y": "", "": "",
	} {
		if want != "" {
			want = ` (did you mean "` + want + `"?)`
		}
		if got := Hint(name, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}
