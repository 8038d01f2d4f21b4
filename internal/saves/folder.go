package saves

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/cespare/xxhash/v2"
)

var unfitForAName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// FolderName turns any text into a name that every system takes, and that no other text gets.
func FolderName(text string) string {
	return fmt.Sprintf("%.60s-%016x", unfitForAName.ReplaceAllString(text, "_"), xxhash.Sum64String(text))
}

func labels(dir string) (labels []string) {
	entries, _ := os.ReadDir(dir) // no folder, no labels
	for _, e := range entries {
		if e.IsDir() {
			labels = append(labels, e.Name())
		}
	}
	return labels
}

func holdsSaves(dir string) bool {
	return slices.ContainsFunc(labels(dir), func(label string) bool {
		_, err := os.Stat(filepath.Join(dir, label, manifestFile))
		return err == nil
	})
}

// Federations returns the folders in dir that hold saves of their own, as each HLA federation's does.
func Federations(dir string) []string {
	return slices.DeleteFunc(labels(dir), func(name string) bool { return !holdsSaves(filepath.Join(dir, name)) })
}

// List returns the committed saves in a folder, oldest first, and what is wrong with the other labels there.
func List(dir string) (committed []Manifest, faults []error) {
	for _, label := range labels(dir) {
		if m, err := ReadManifest(dir, label); err == nil {
			committed = append(committed, m)
		} else if !errors.Is(err, errFederation) {
			faults = append(faults, err)
		}
	}
	slices.SortFunc(committed, func(a, b Manifest) int { return cmp.Or(a.Written.Compare(b.Written), cmp.Compare(a.Time, b.Time)) })
	return committed, faults
}

// Latest returns the newest save of a confederation whose parts are all in dir and sound.
func Latest(dir, confederation string) (Manifest, bool) {
	all, _ := List(dir)
	for _, m := range slices.Backward(all) {
		if m.Confederation == confederation && Check(dir, m) == nil {
			return m, true
		}
	}
	return Manifest{}, false
}
