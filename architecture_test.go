package alsp_test

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const modulePath = "github.com/alsp/alsp"

// layers lists the folders from the bottom up, as docs/architecture.md does. A folder may import only earlier ones.
var layers = []struct{ name, folders string }{
	{"base", "refusal suggest recent jsonnum yamldoc wire process alsptest simtime settings syntax model numbered"},
	{"core", "filter acm saves"},
	{"network", "stream path abe connect fedpro"},
	{"driver", "launch ."},
	{"front ends", "text hla federate"},
	{"tools", "gen record exercise console metrics bench examples cli cmd"},
	{"tests", "faults scale clients"},
}

// folderOf returns the top folder of a path in the module, looking through internal.
func folderOf(path string) string {
	folder, _, _ := strings.Cut(strings.TrimPrefix(path, "internal/"), "/")
	return folder
}

// eachSource visits the hand-written Go files.
func eachSource(t *testing.T, visit func(path string, file *ast.File, lines int)) {
	files := token.NewFileSet()
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist): // the tests of other packages make and remove folders meanwhile
			return nil
		case err != nil:
			return err
		case entry.IsDir() && path != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.'):
			return fs.SkipDir
		case entry.IsDir() || filepath.Ext(path) != ".go":
			return nil
		}
		file, err := parser.ParseFile(files, path, nil, parser.ParseComments)
		if err == nil && !ast.IsGenerated(file) {
			visit(path, file, files.File(file.Pos()).LineCount())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestImportsRunOneWay(t *testing.T) {
	var order []string
	layerOf := map[string]string{}
	for _, layer := range layers {
		for folder := range strings.FieldsSeq(layer.folders) {
			order, layerOf[folder] = append(order, folder), layer.name
		}
	}
	eachSource(t, func(path string, file *ast.File, _ int) {
		from := folderOf(filepath.ToSlash(filepath.Dir(path)))
		if layerOf[from] == "" {
			t.Errorf("%s is in no layer: add %s to layers and to docs/architecture.md", path, from)
		}
		if layerOf[from] == "" || strings.HasSuffix(path, "_test.go") {
			return
		}
		for _, spec := range file.Imports {
			below, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), modulePath)
			switch to := folderOf(filepath.ToSlash(filepath.Clean("." + below))); {
			case !ours:
			case slices.Index(order, to) > slices.Index(order, from):
				t.Errorf("%s imports %s, which lies above it: move what both need further down", path, spec.Path.Value)
			case layerOf[from] == "network" && layerOf[to] == "core":
				t.Errorf("%s imports %s: the network knows the core only through package wire", path, spec.Path.Value)
			}
		}
	})
}

func TestFilesStayShort(t *testing.T) {
	const most = 600
	eachSource(t, func(path string, _ *ast.File, lines int) {
		if lines > most {
			t.Errorf("%s has %d lines, over the limit of %d: give each of its jobs a file", path, lines, most)
		}
	})
}
