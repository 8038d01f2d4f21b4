package gen

import (
	"bytes"
	"fmt"
	"go/format"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/model"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func source(path, name string, chosen ...string) []byte {
	return must(Source(must(model.Load(path)), name, chosen))
}

// roundTrip generates a package for each model, and vets and runs them all as one program.
func roundTrip(t *testing.T, paths []string) {
	dir := steadyDir(t)
	files := map[string]string{
		"go.mod":  "module roundtrip\n\ngo 1.27.0\n",
		"go.work": fmt.Sprintf("go 1.27.0\n\nuse .\nuse %q\n", must(filepath.Abs("../.."))),
		"main.go": string(must(os.ReadFile("testdata/roundtrip/main.go"))),
	}
	imports, entries := "", ""
	for i, path := range paths {
		name := fmt.Sprint("m", i)
		code := source(path, name)
		if !bytes.Equal(must(format.Source(code)), code) {
			t.Errorf("gofmt would change the code for %s", path)
		}
		files[name+"/model.go"] = string(code)
		imports += fmt.Sprintf("import \"roundtrip/%s\"\n", name)
		entries += fmt.Sprintf("%q: %s.Classes,\n", must(filepath.Abs(path)), name)
	}
	files["models.go"] = fmt.Sprintf("package main\nimport %q\n%svar models = map[string][]*codec.Class{\n%s}\n", module+"/federate/codec", imports, entries)
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	goCommand(t, dir, "vet", "./...")
	output := goCommand(t, dir, "run", "-gcflags=roundtrip/...=-N -l -dwarf=false", ".")
	if passed := regexp.MustCompile(`(?m) [1-9]\d* [1-9]\d*$`).FindAllString(output, -1); len(passed) != len(paths) {
		t.Errorf("want classes and values from %d models:\n%s", len(paths), output)
	}
}

// steadyDir returns an empty folder, if possible the same as last time, because then the build cache has the result.
func steadyDir(t *testing.T) string {
	dir := filepath.Join(os.TempDir(), "alsp-"+t.Name())
	if os.Mkdir(dir, 0o700) != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func goCommand(t *testing.T, dir string, args ...string) string {
	cmd := exec.Command("go", args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK="+filepath.Join(dir, "go.work"), "GOFLAGS=")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%.3000s", args[0], err, output)
	}
	return string(output)
}

func TestGeneratedCodeEqualsTheCodec(t *testing.T) {
	roundTrip(t, []string{"testdata/odd.xml", "testdata/plain.yaml"})
}

func TestGeneratedCodeEqualsTheCodecForPublishedModels(t *testing.T) {
	root := os.Getenv("ALSP_TEST_FOMS")
	if root == "" {
		alsptest.Lacking(t, "ALSP_TEST_FOMS to name a folder of models")
	}
	var folders []string
	for _, entry := range must(os.ReadDir(root)) {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(root, entry.Name()))
		}
	}
	roundTrip(t, folders)
}

func TestNames(t *testing.T) {
	code := strings.Join(strings.Fields(string(source("testdata/odd.xml", "odd"))), " ")
	for _, want := range []string{
		"type ClassesObject struct", "type ClassesPart struct", "type TreePart struct", "type Tree struct { federate.Object }",
		"type TreeInteraction struct { EncodeValue [2]TreeType", "Both *[2]TreeType", "type Nest []Nest",
		") Type() float32", ") SetTypeValue() TreeType", ") DeleteValue() float64", ") TopSpeed() rune", ") TopSpeedValue() rune",
		") X3d() Nest", ") X速度() []int32", "ShapeLeaf Shape = 0", "ShapeLeafValue Shape = -1", "Two lines, //go:generate false",
	} {
		if !strings.Contains(code, want) {
			t.Errorf("the code lacks %q", want)
		}
	}
}

func TestChosenClasses(t *testing.T) {
	code := string(source("testdata/plain.yaml", "p", "Distress"))
	if !strings.Contains(code, "type Signal struct") || strings.Contains(code, "Vessel") || strings.Contains(code, "Point") {
		t.Errorf("want Distress and its parent alone:\n%s", code)
	}
	m := must(model.Load("testdata/plain.yaml"))
	if _, err := Source(m, "p", []string{"Vesel"}); err == nil || !strings.Contains(err.Error(), `did you mean "Vessel"`) {
		t.Errorf("an unknown class gives %v", err)
	}
	if _, err := Source(m, "my-package", nil); err == nil {
		t.Error("a bad package name is accepted")
	}
}

// Every model_gen.go in the repository is made from the model.yaml beside it.
func TestCommittedCodeIsFresh(t *testing.T) {
	found := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "model_gen.go" {
			return nil
		}
		found++
		have := must(os.ReadFile(path))
		name := regexp.MustCompile(`(?m)^package (\w+)`).FindSubmatch(have)[1]
		if !bytes.Equal(have, source(filepath.Join(filepath.Dir(path), "model.yaml"), string(name))) {
			t.Errorf("%s is stale: run go generate ./...", path)
		}
		return nil
	})
	if err != nil || found == 0 {
		t.Errorf("found %d generated files: %v", found, err)
	}
}
