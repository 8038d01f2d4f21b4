package console

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/alsp/alsp/internal/filter"
	"github.com/alsp/alsp/model"
)

// The attributes that name an object and that give its side, in lower case.
var (
	labelNames = []string{"name", "callsign", "label", "marking"}
	sideNames  = []string{"side", "force", "forceid", "forceidentifier", "affiliation", "faction", "team"}
)

// layout says which slots of a class or a kind matter to the display. Those that it lacks are -1.
type layout struct {
	class                             *model.Class
	positionSlot, labelSlot, sideSlot int
	locator                           *filter.Locator
}

func (w *world) layoutOf(class *model.Class) *layout {
	if l := w.layouts[class]; l != nil {
		return l
	}
	l := &layout{class: class, labelSlot: textSlot(class, labelNames), sideSlot: textSlot(class, sideNames), positionSlot: -1}
	for slot, a := range class.Attributes {
		// A velocity has X, Y and Z too, so an attribute that is called a place goes before the first that fits.
		if locator := filter.NewLocator(a.Type); locator != nil && (l.locator == nil || isPlace(a) && !isPlace(class.Attributes[l.positionSlot])) {
			l.positionSlot, l.locator = slot, locator
		}
	}
	w.layouts[class] = l
	return l
}

func isPlace(a *model.Attribute) bool {
	name := strings.ToLower(a.Name)
	return name == "spatial" || strings.HasSuffix(name, "position") || strings.HasSuffix(name, "location")
}

func textSlot(class *model.Class, names []string) int {
	return slices.IndexFunc(class.Attributes, func(a *model.Attribute) bool {
		return (a.Type.Kind == model.KindString || a.Type.Kind == model.KindEnum) && slices.Contains(names, strings.ToLower(a.Name))
	})
}

func textOf(t *model.Type, data []byte) string {
	text, _ := t.Text(data) // a damaged value names nothing
	return clip(text, 80)
}

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	for bytes > 0 && !utf8.RuneStart(text[bytes]) {
		bytes--
	}
	return text[:bytes] + "…"
}

// shownBytes is the size of the largest value that a page is sent.
const shownBytes = 4096

// jsonOf returns a value for the page: null if it is unknown, and a string in place of one that cannot be shown.
func jsonOf(t *model.Type, data []byte) json.RawMessage {
	if data == nil {
		return json.RawMessage("null")
	}
	if len(data) > shownBytes {
		return json.RawMessage(`"(too large to show)"`)
	}
	text, err := t.ToJSON(nil, data)
	if err != nil {
		return json.RawMessage(`"(does not fit its type)"`)
	}
	return text
}
