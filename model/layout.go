package model

// extendedAlign is the boundary of an extended variant's alternatives. It is
// the largest there is, so that adding an alternative moves nothing.
const extendedAlign = 8

// inner returns the types that t is directly made of.
func (t *Type) inner() (types []*Type) {
	if t.Elem != nil {
		return []*Type{t.Elem}
	}
	for k := range t.parts() {
		if part := t.part(k).Type; part != nil {
			types = append(types, part)
		}
	}
	return types
}

// layOut works out boundaries and sizes. Types may be recursive, so boundaries
// are raised until none changes.
func (l *linker) layOut() {
	for pass, changed := 0, true; changed; pass++ {
		changed = false
		for _, t := range l.built {
			if pass > MaxNesting {
				l.fail(t.Place.errorf("types are nested more than %d deep", MaxNesting))
				return
			}
			changed = l.align(t) || changed
		}
	}
	least := map[*Type]int{}
	for _, t := range l.built {
		l.measure(t, least)
	}
}

func (l *linker) align(t *Type) (changed bool) {
	boundary := t.Align
	for _, part := range t.inner() {
		if part.Kind == KindRaw { // nothing says where it would end
			l.giveUp(t, "contains %q", part.Name)
			return true
		}
		boundary = max(boundary, part.Align)
	}
	switch t.Encoding {
	case VariableArray:
		boundary = max(boundary, countSize)
	case ExtendedVariant:
		boundary, t.AlternativeAlign = extendedAlign, extendedAlign
	case PlainVariant:
		t.AlternativeAlign = 1
		for _, part := range t.inner()[1:] {
			t.AlternativeAlign = max(t.AlternativeAlign, part.Align)
		}
	}
	changed, t.Align = boundary != t.Align, boundary
	return changed
}

// measure sets Size where it is fixed. It returns a number of bytes that every
// value reaches, which it remembers in least.
func (l *linker) measure(t *Type, least map[*Type]int) (size int) {
	const measuring = -1
	if known, ok := least[t]; known == measuring {
		l.fail(t.Place.errorf("type %q contains itself, so its values would never end", t.Name))
		return 1
	} else if ok {
		return known
	}
	least[t] = measuring
	var total int64
	switch {
	case t.Kind == KindRecord:
		fixed, plain := true, true
		for _, f := range t.Fields {
			n := l.measure(f.Type, least)
			total += -total&int64(f.Type.Align-1) + int64(n)
			fixed, plain = fixed && f.Type.Size > 0, plain && f.Type.plain
		}
		if t.plain = plain && total > 0; fixed {
			t.Size = int(total)
		}
		if total == 0 && len(t.Fields) > 1 {
			l.fail(t.Place.errorf("type %q has no field that says where the next begins", t.Name))
		}
	case t.Encoding == FixedArray:
		n := l.measure(t.Elem, least)
		total = int64(t.Len-1)*int64(roundUp(n, t.Elem.Align)) + int64(n)
		if t.plain = t.Elem.plain; t.Elem.Size > 0 {
			t.Size = int(total)
		}
	case t.Encoding != 0 && t.Encoding != LengthlessArray:
		total = 1
	default:
		total = int64(t.Size)
	}
	if total > maxTypeSize {
		l.fail(t.Place.errorf("a value of type %q would take more than %d bytes", t.Name, maxTypeSize))
		total = 1
	}
	least[t] = int(total)
	return int(total)
}
