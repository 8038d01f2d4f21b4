package suggest

import (
	"strings"
	"testing"
)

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

func TestNamesThatOnlyLookAlikeAreToldApart(t *testing.T) {
	if got := Hint("Co\u0302te\u0301", []string{"Cote", "Côté"}); !strings.Contains(got, `"C\u00f4t\u00e9"`) || !strings.Contains(got, "accents") {
		t.Error(got)
	}
}
