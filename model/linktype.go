package model

import (
	"fmt"
	"strings"
)

// linker builds types from their declarations. It keeps the first error.
type linker struct {
	decls    map[string]*typeDecl
	types    map[string]*Type
	built    []*Type // parts before wholes, except in a cycle
	matches  []func()
	depth    int
	slots    int
	selected int // discriminant values given to alternatives
	warnings []string
	err      error
}

func newLinker(s *schema) *linker {
	l := &linker{decls: make(map[string]*typeDecl, len(s.types)), types: map[string]*Type{}}
	for i := range s.types {
		l.decls[s.types[i].name] = &s.types[i]
	}
	return l
}

func (l *linker) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

func (l *linker) warn(place Place, format string, args ...any) {
	l.warnings = append(l.warnings, place.errorf(format, args...).Error())
}

func (l *linker) checkLength(d declared) {
	if len(d.name) > maxName {
		l.fail(d.place.errorf("the name %q is longer than %d bytes", excerpt(d.name), maxName))
	}
}

// mustMatch compares two types once all are complete.
func (l *linker) mustMatch(what string, first *Type, firstPlace Place, second *Type, secondPlace Place) {
	l.matches = append(l.matches, func() {
		if d := difference(first, second); d != "" {
			l.fail(conflict(what, firstPlace, secondPlace, d))
		}
	})
}

func (l *linker) finish() {
	if l.err == nil {
		l.layOut()
	}
	for i := 0; i < len(l.matches) && l.err == nil; i++ {
		l.matches[i]()
	}
}

// resolve returns a built-in type, ready for use.
func (l *linker) resolve(name string) *Type {
	t := l.named(name, Place{})
	l.finish()
	return t
}

func (l *linker) declaration(name string) *typeDecl {
	if d := builtins()[name]; d != nil {
		return d
	}
	if element, ok := strings.CutPrefix(name, "[]"); ok {
		d := listOf(element)
		d.name = name
		return &d
	}
	return l.decls[name]
}

// named returns the type of that name, which is used at place.
func (l *linker) named(name string, place Place) *Type {
	if t := l.types[name]; t != nil {
		return t
	}
	t := &Type{Name: name, Align: 1}
	l.types[name] = t
	if d := l.declaration(name); d != nil {
		l.fill(t, d, place)
	} else if name == "" {
		t.Name = "untyped"
	} else {
		l.warn(place, "type %q is not declared, so its values are bytes", name)
	}
	return t
}

// build returns a type that nothing else refers to.
func (l *linker) build(d *typeDecl) *Type {
	t := &Type{Name: d.name, Align: 1}
	l.fill(t, d, d.place)
	return t
}

// giveUp turns a type that the codec cannot handle into bytes.
func (l *linker) giveUp(t *Type, format string, args ...any) {
	l.warn(t.Place, "type %q %s, so its values are bytes", t.Name, fmt.Sprintf(format, args...))
	*t = Type{Name: t.Name, Align: 1, Semantics: t.Semantics, Place: t.Place}
}

func (l *linker) fill(t *Type, d *typeDecl, used Place) {
	if t.Place, t.Semantics = d.place, d.semantics; d.place == (Place{}) {
		t.Place = used
	}
	l.checkLength(declared{name: t.Name, place: t.Place})
	l.depth++
	defer func() { l.depth-- }()
	if l.depth > MaxNesting {
		l.fail(t.Place.errorf("types are nested more than %d deep", MaxNesting))
	}
	if l.err != nil {
		return
	}
	for hops := 0; d.form == aliasForm; hops++ {
		base := d.base
		if d = l.declaration(base); d == nil {
			l.giveUp(t, "stands for %q, which is not declared", base)
			return
		}
		if hops == MaxNesting {
			l.fail(t.Place.errorf("type %q is defined by itself, or by way of more than %d others", t.Name, MaxNesting))
			return
		}
	}
	switch d.form {
	case enumForm:
		l.fillEnum(t, d)
	case arrayForm:
		l.fillArray(t, d)
	case recordForm:
		l.fillRecord(t, d)
	case variantForm:
		l.fillVariant(t, d)
	default:
		l.fillBasic(t, d)
	}
	l.built = append(l.built, t)
}
