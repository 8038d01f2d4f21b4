package cli

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestModelCommands(t *testing.T) {
	source, exported := filepath.Join(t.TempDir(), "m.yaml"), filepath.Join(t.TempDir(), "m.xml")
	yaml := "objects: {Unit: {name: string}, Unit.Air: {route: '[]float64'}}\ninteractions: {Fire: {at: object}}"
	if err := os.WriteFile(source, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		args []string
		want string
	}{
		{[]string{"show", source}, "objects\n  Unit\n    - name: string\n    Air\n      - route: []float64\ninteractions\n  Fire\n    - at: object\n"},
		{[]string{"show", source, "--class", "Air"}, "Unit.Air\n  - name: string\n  - route: []float64\n"},
		{[]string{"export", source, "-o", exported}, ""},
		{[]string{"check", source, filepath.Dir(exported), "--json"}, `{"object_classes":2,"attributes":2,"interaction_classes":1,"parameters":1}` + "\n"},
	} {
		var out bytes.Buffer
		cmd := newModelCommand()
		cmd.SetOut(&out)
		cmd.SetArgs(step.args)
		if err := cmd.Execute(); err != nil || out.String() != step.want {
			t.Errorf("%v printed %q, %v; want %q", step.args, out.String(), err, step.want)
		}
	}
}
