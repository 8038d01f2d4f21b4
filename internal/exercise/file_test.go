package exercise

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/alsp/alsp"

	"github.com/alsp/alsp/internal/settings"
)

func writeFiles(t *testing.T, files map[string]string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

const everySetting = `name: Übung (Nord)
model: [model.yaml]
end: 1.5h
on_loss: restart
max_restarts: 7
saves: kept
save_every: 90
members:
  short: ./sim --title "two words"
  long: {run: [sim, 3], env: {SEED: 42, EMPTY: ""}, observer: yes, expect: false}
  script: {text: script.txt}
`

func utf16LE(text string) string {
	data := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		data = append(data, byte(unit), byte(unit>>8))
	}
	return string(data)
}

func TestEverySettingHoweverTheFileIsSaved(t *testing.T) {
	windows := strings.ReplaceAll(everySetting, "\n", "\r\n")
	for _, text := range []string{everySetting, "\ufeff" + windows, utf16LE(windows)} {
		dir := writeFiles(t, map[string]string{"x.yaml": text, "model.yaml": "name: m\nobjects: {A: {b: bool}}", "script.txt": "# join other\njoin script observer"})
		got, err := Load(filepath.Join(dir, "x.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		want := &Exercise{
			Name: "Übung-Nord", Models: []string{filepath.Join(dir, "model.yaml")}, End: 90 * alsp.Minute,
			OnLoss: Restart, MaxRestarts: 7, Saves: filepath.Join(dir, "kept"), SaveEvery: 90 * alsp.Second,
			Members: []Member{
				{Name: "short", Command: []string{"./sim", "--title", "two words"}, Dir: dir, Expected: true},
				{Name: "long", Command: []string{"sim", "3"}, Dir: dir, Env: []string{"SEED=42", "EMPTY="}, Observer: true},
				{Name: "script", Command: []string{"alsp", "acm"}, Text: filepath.Join(dir, "script.txt"), Dir: dir, Expected: true},
			},
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
	}
}

var mistakes = map[string]string{
	"":                                       "x.yaml:1: the exercise has no members",
	"- a":                                    "x.yaml:1: expected lines of the form name: value",
	"name: a\nmembres: {}":                   `x.yaml:2: unknown setting "membres" (did you mean "members"?)`,
	"members:\n  a: x\n  a: y":               `x.yaml:3: "a" is already given on line 2`,
	"members:\n  a:\n    rum: x":             `x.yaml:3: unknown setting "rum" (did you mean "run"?)`,
	"members:\n  a:\n    dir: .":             "x.yaml:2: member a needs either run",
	"members:\n  a:":                         "x.yaml:2: the value is missing",
	"members:\n  a,b: x":                     `x.yaml:2: "a,b" cannot be a name`,
	"members:\n  a: x > log":                 `x.yaml:2: ">" needs a shell`,
	"members:\n  a: x 'y":                    "x.yaml:2: the command has an unterminated",
	"members:\n\ta: x":                       "x.yaml:2: found character that cannot start any token; indent with spaces, not tabs",
	"members:\n  a: {text: scrip.txt}":       `x.yaml:2: cannot find "scrip.txt" (did you mean "script.txt"?)`,
	"members:\n  a: {text: script.txt}":      `x.yaml:2: "script.txt" joins as "b", but the member is called a`,
	"members:\n  a: {run: x, expect: 2}":     `x.yaml:2: "2" is not true or false`,
	"on_loss: restrat":                       `x.yaml:1: unknown value "restrat" (did you mean "restart"?)`,
	"save_every: 5ks":                        `x.yaml:1: "5ks" is not a time`,
	"end: 200000d":                           `x.yaml:1: "200000d" is not a time`,
	"max_restarts: -1":                       `x.yaml:1: "-1" is not a whole number`,
	"model: model.yaml\nmembers: {a: x}":     "model.yaml:2",
	"members: {a: x}\n---\nmembers: {b: y}":  "x.yaml:2: the file holds a second document",
	strings.Repeat("#", settings.MaxBytes+1): "at most 1048576 bytes",
}

func TestMistakesNameTheirPlaceAndCause(t *testing.T) {
	for text, want := range mistakes {
		dir := writeFiles(t, map[string]string{"x.yaml": text, "model.yaml": "name: m\nobjects: {A: {b: flaot64}}", "script.txt": "join b observer"})
		if _, err := Load(filepath.Join(dir, "x.yaml")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(everySetting)
	f.Add("members: &m {a: *m}")
	for text := range mistakes {
		f.Add(text[:min(len(text), 100)])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "/") {
			t.Skip("stay inside the folder")
		}
		e, err := parse("x.yaml", []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "x.yaml:") {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		for _, m := range e.Members {
			if m.Name == "" || len(m.Command) == 0 {
				t.Fatalf("accepted %+v", m)
			}
		}
	})
}
