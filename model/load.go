package model

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// module is one file's declarations.
type module struct {
	schema
	file string
	data []byte
	// named is set when the file states a name for the confederation itself.
	named    bool
	switches map[string]string
	// needs are checked once all files are merged, since another may meet them.
	needs []func(*inventory) error
}

var errNoFile = errors.New("no model file was given")

// Load reads and merges model files of any format. A folder stands for the
// model files in it. The result does not depend on the order of the files.
func Load(files ...string) (*Model, error) {
	files, err := expand(files)
	if err != nil {
		return nil, err
	}
	modules, errs := make([]*module, len(files)), make([]error, len(files))
	var readers sync.WaitGroup
	turns := make(chan struct{}, 8) // bounds open files and memory
	for i, file := range files {
		turns <- struct{}{}
		readers.Go(func() {
			modules[i], errs[i] = readModule(file)
			<-turns
		})
	}
	readers.Wait()
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return combine(modules)
}

// Parse reads one model file from memory. The name is used in messages; the
// format is told from the content.
func Parse(name string, data []byte) (*Model, error) {
	return ParseFiles(File{name, data})
}

// File is a model file in memory.
type File struct {
	Name    string
	Content []byte
}

// ParseFiles is Load for files in memory.
func ParseFiles(files ...File) (*Model, error) {
	if len(files) == 0 {
		return nil, errNoFile
	}
	modules := make([]*module, len(files))
	for i, file := range files {
		var err error
		if modules[i], err = parseModule(file.Name, file.Content); err != nil {
			return nil, err
		}
	}
	return combine(modules)
}

// MustParse is Parse for models written into a program. It panics on a mistake.
func MustParse(yaml string) *Model {
	m, err := Parse("model", []byte(yaml))
	if err != nil {
		panic(err)
	}
	return m
}

var extensions = []string{".yaml", ".yml", ".xml", ".fed"}

func expand(paths []string) (files []string, err error) {
	if len(paths) == 0 {
		return nil, errNoFile
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, filepath.Clean(path))
			continue
		}
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, err
		}
		before := len(files)
		for _, e := range entries {
			if name := e.Name(); !e.IsDir() && name[0] != '.' && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))) {
				files = append(files, filepath.Join(path, name))
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s: the folder has no model files (%s)", path, strings.Join(extensions, ", "))
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func readModule(file string) (*module, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(f, maxFileSize+1)); err != nil {
		return nil, err
	}
	return parseModule(file, data.Bytes())
}

func parseModule(file string, data []byte) (*module, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("%s: the file is larger than %d MiB", file, maxFileSize>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	m := &module{file: file, data: data}
	m.name = strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	switch peek(bytes.TrimSpace(data), 0) {
	case '<':
		return m, m.readFOM()
	case '(', ';':
		return m, m.readFED()
	default:
		return m, m.readYAML()
	}
}

func combine(modules []*module) (*Model, error) {
	// Folders differ from computer to computer, so they must not decide the order.
	slices.SortStableFunc(modules, func(a, b *module) int {
		return cmp.Or(strings.Compare(filepath.Base(a.file), filepath.Base(b.file)), bytes.Compare(a.data, b.data))
	})
	namer := max(slices.IndexFunc(modules, func(m *module) bool { return m.named }), 0)
	g := merger{name: modules[namer].name}
	for _, m := range modules {
		if err := g.add(&m.schema); err != nil {
			return nil, err
		}
	}
	stock := newInventory(&g.schema)
	for _, m := range modules {
		for _, need := range m.needs {
			if err := need(stock); err != nil {
				return nil, err
			}
		}
	}
	g.objects.putParentsFirst()
	g.interactions.putParentsFirst()
	linked, err := link(&g.schema, g.claims)
	if err == nil {
		linked.Switches = map[string]string{}
		for _, m := range modules {
			maps.Copy(linked.Switches, m.switches)
		}
	}
	return linked, err
}

// putParentsFirst also gives inherited attributes the same slot in every class.
func (t *tree) putParentsFirst() {
	byName := make(map[string]classDecl, len(t.classes))
	for _, c := range t.classes {
		byName[c.name] = c
	}
	index, ordered := map[string]int{"": 0}, []classDecl{t.classes[0]}
	var place func(name string)
	place = func(name string) {
		if _, placed := index[name]; !placed {
			place(parentName(name))
			index[name], ordered = len(ordered), append(ordered, byName[name])
		}
	}
	for _, c := range t.classes {
		place(c.name)
	}
	t.classes = ordered
	slices.SortStableFunc(t.attributes, func(a, b attributeDecl) int { return index[a.class] - index[b.class] })
}
