package cli

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/alsp/alsp/internal/saves"
)

func TestOutputsReplaceOnlyTheirOwnKind(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.WriteFile("m.yaml", []byte("name: m\nobjects: {A: {b: bool}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args []string
		ok   bool
	}{
		{[]string{"gen", "m.yaml", "-o", "m.yaml"}, false},
		{[]string{"gen", "m.yaml", "-o", "m.go"}, true},
		{[]string{"gen", "m.yaml", "-o", "m.go"}, true},
		{[]string{"model", "export", "m.yaml", "-o", "m.go"}, false},
		{[]string{"model", "export", "m.yaml", "-o", "m.xml"}, true},
		{[]string{"model", "export", "m.yaml", "-o", "m.xml"}, true},
		{[]string{"model", "export", "m.xml", "-o", filepath.Join(dir, "m.xml")}, false},
		{[]string{"model", "export", ".", "-o", "m.xml"}, false},
		{[]string{"gen", "m.yaml", "-o", "m.xml"}, false},
	} {
		cmd := newRootCommand()
		cmd.SetArgs(c.args)
		if err := cmd.Execute(); (err == nil) != c.ok {
			t.Errorf("%q: %v", c.args, err)
		}
	}
}

func TestSavesTellsDamagedPartsFromAbsentOnes(t *testing.T) {
	dir, m := t.TempDir(), saves.Manifest{ID: 1, Label: "noon", Members: []string{"a", "b", "c"}}
	for _, member := range m.Members[:2] {
		if err := saves.WritePart(dir, m.Info(), member, []byte("state")); err != nil {
			t.Fatal(err)
		}
	}
	if save, damage := examineSave(dir, m); damage != nil || save.parts() != "not in this folder: c" {
		t.Errorf("got %q, %v", save.parts(), damage)
	}
	parts, _ := filepath.Glob(filepath.Join(dir, "noon", "*", "b-*"))
	if err := os.Truncate(parts[0], 10); err != nil {
		t.Fatal(err)
	}
	if save, damage := examineSave(dir, m); damage == nil || save.parts() != "damaged: b; not in this folder: c" {
		t.Errorf("got %q, %v", save.parts(), damage)
	}
}

func TestSavesListsThoseOfHLAFederations(t *testing.T) {
	dir, m := t.TempDir(), saves.Manifest{ID: 1, Label: "noon", Members: []string{"a"}}
	for _, folder := range []string{dir, filepath.Join(dir, "traffic")} {
		if err := errors.Join(saves.WritePart(folder, m.Info(), "a", nil), saves.Commit(folder, "x", m.Info())); err != nil {
			t.Fatal(err)
		}
	}
	listed, faults := listSaves(dir)
	if err := errors.Join(faults...); err != nil || len(listed) != 2 || listed[1].Label != "traffic/noon" || listed[1].parts() != "all sound" {
		t.Errorf("got %v, %v", listed, err)
	}
}
