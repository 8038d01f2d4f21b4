package mim

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/model"
)

func TestEveryMemberHasAType(t *testing.T) {
	if m := Model(); len(m.Warnings) > 0 || len(m.Classes) != 4 {
		t.Errorf("%d object classes, and the warnings %q", len(m.Classes), m.Warnings)
	}
}

func TestItDeclaresWhatTheStandardsModuleDoes(t *testing.T) {
	root := os.Getenv("ALSP_TEST_FOMS")
	if root == "" {
		alsptest.Lacking(t, "ALSP_TEST_FOMS to name a folder that holds mim-2010")
	}
	standard, err := model.Load(filepath.Join(root, "mim-2010"))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := standard.Extend(Model()); err != nil {
		t.Error(err)
	}
	describe := func(m *model.Model) (lines []string) {
		for _, class := range slices.Concat(m.Classes[1:], m.Kinds[1:]) {
			lines = append(lines, class.QualifiedName())
			for _, a := range class.Attributes {
				lines = append(lines, class.QualifiedName()+" "+a.Name+" "+a.Type.Name)
			}
			for _, d := range class.Dimensions {
				lines = append(lines, class.QualifiedName()+" @"+d)
			}
		}
		return slices.Sorted(slices.Values(lines))
	}
	ours := describe(Model())
	for _, line := range describe(standard) {
		if !slices.Contains(ours, line) {
			t.Errorf("we lack %s", line)
		}
	}
}
