package javatest

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/alsp/alsp/model"
)

// A shape is a data type. It draws values both as JSON and in the prefix form that Encodings.java reads.
type shape struct {
	name string
	draw func() (json, prefix string)
}

// shapes makes random types, and their declarations.
type shapes struct {
	*rand.Rand
	evolved bool
	count   int
	tables  map[string]string
}

func (s *shapes) declare(table, format string, args ...any) string {
	s.count++
	name := fmt.Sprint("T", s.count)
	s.tables[table] += fmt.Sprintf("<%s><name>%s</name>%s</%[1]s>\n", table, name, fmt.Sprintf(format, args...))
	return name
}

func (s *shapes) any(depth int) shape {
	if depth == 0 {
		return s.scalar()
	}
	return []func(int) shape{s.record, s.array, s.variant, func(int) shape { return s.scalar() }}[s.IntN(4)](depth - 1)
}

func (s *shapes) scalar() shape {
	number := func(bits int, suffix string) func() (string, string) {
		return func() (string, string) {
			text := strconv.FormatInt(s.Int64N(1<<bits), 10) + suffix
			return text, text
		}
	}
	text := func(letters string, inJSON func(string) string) func() (string, string) {
		return func() (string, string) {
			text := string([]rune(letters)[:s.IntN(6)])
			return strconv.Quote(inJSON(text)), "x" + hex.EncodeToString([]byte(text))
		}
	}
	order := []string{"BE", "LE"}[s.IntN(2)]
	scalars := []shape{
		{"HLAinteger16" + order, number(15, "")}, {"HLAinteger32" + order, number(31, "")}, {"HLAinteger64" + order, number(62, "")},
		{"HLAfloat32" + order, number(20, ".5")}, {"HLAfloat64" + order, number(40, ".1")}, {"HLAoctetPair" + order, number(16, "")},
		{"HLAASCIIstring", text("abcde", strings.Clone)}, {"HLAunicodeString", text("aå€𝄞e", strings.Clone)},
		{"HLAopaqueData", text("abcde", func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) })},
		{"HLAboolean", func() (string, string) { b := fmt.Sprint(s.IntN(2) == 0); return b, b }},
	}
	return named(scalars[s.IntN(len(scalars))])
}

func named(scalar shape) shape {
	return shape{scalar.name, func() (string, string) {
		json, prefix := scalar.draw()
		return json, scalar.name + " " + prefix
	}}
}

// part may be an octet, which an array's element may not: JSON writes such an array as bytes.
func (s *shapes) part(depth int) shape {
	if s.IntN(3) > 0 {
		return s.any(depth)
	}
	return named(shape{"HLAoctet", func() (string, string) { n := fmt.Sprint(s.IntN(256)); return n, n }})
}

func (s *shapes) record(depth int) shape {
	fields, xml := make([]shape, 1+s.IntN(4)), ""
	for i := range fields {
		fields[i] = s.part(depth)
		xml += fmt.Sprintf("<field><name>f%d</name><dataType>%s</dataType></field>", i, fields[i].name)
	}
	return shape{s.declare("fixedRecordData", "<encoding>HLAfixedRecord</encoding>%s", xml), func() (string, string) {
		jsons, prefix := []string{}, fmt.Sprint("HLAfixedRecord ", len(fields))
		for i, field := range fields {
			j, p := field.draw()
			jsons, prefix = append(jsons, fmt.Sprintf(`"f%d":%s`, i, j)), prefix+" "+p
		}
		return "{" + strings.Join(jsons, ",") + "}", prefix
	}}
}

func (s *shapes) array(depth int) shape {
	element, length := s.any(depth), s.IntN(2)*(1+s.IntN(3))
	encoding, cardinality := "HLAfixedArray", fmt.Sprint(length)
	if length == 0 {
		encoding, cardinality = "HLAvariableArray", "Dynamic"
	}
	name := s.declare("arrayData", "<dataType>%s</dataType><cardinality>%s</cardinality><encoding>%s</encoding>", element.name, cardinality, encoding)
	return shape{name, func() (string, string) {
		jsons, prefix, n := []string{}, encoding, length
		if length == 0 {
			_, sample := element.draw()
			prefix, n = prefix+" "+sample, s.IntN(3)
		}
		prefix += fmt.Sprint(" ", n)
		for range n {
			j, p := element.draw()
			jsons, prefix = append(jsons, j), prefix+" "+p
		}
		return "[" + strings.Join(jsons, ",") + "]", prefix
	}}
}

// variant has one more enumerator than alternatives, which selects nothing.
func (s *shapes) variant(depth int) shape {
	alternatives, encoding := make([]shape, 1+s.IntN(3)), "HLAvariantRecord"
	if !s.evolved && s.IntN(3) == 0 {
		encoding = "HLAextendableVariantRecord"
	}
	base, enumerators, xml := []string{"HLAoctet", "HLAinteger16BE", "HLAinteger32BE", "HLAinteger64BE"}[s.IntN(4)], "", ""
	for i := range len(alternatives) + 1 {
		enumerators += fmt.Sprintf("<enumerator><name>E%d</name><value>%[1]d</value></enumerator>", i)
	}
	for i := range alternatives {
		alternatives[i] = s.part(depth)
		xml += fmt.Sprintf("<alternative><enumerator>E%d</enumerator><name>a%[1]d</name><dataType>%s</dataType></alternative>", i, alternatives[i].name)
	}
	kind := s.declare("enumeratedData", "<representation>%s</representation>%s", base, enumerators)
	name := s.declare("variantRecordData", "<discriminant>k</discriminant><dataType>%s</dataType>%s<encoding>%s</encoding>", kind, xml, encoding)
	return shape{name, func() (string, string) {
		chosen := s.IntN(len(alternatives) + 1)
		if encoding != "HLAvariantRecord" { // the client refuses to leave this kind empty
			chosen %= len(alternatives)
		}
		json, prefix := fmt.Sprintf(`{"k":"E%d"`, chosen), fmt.Sprintf("%s %s %d %d", encoding, base, chosen, 2*len(alternatives))
		for i, alternative := range alternatives {
			j, p := alternative.draw()
			if prefix += fmt.Sprintf(" %s %d %s", base, i, p); i == chosen {
				json += fmt.Sprintf(`,"a%d":%s`, i, j)
			}
		}
		return json + "}", prefix
	}}
}

func (s *shapes) model(t *testing.T) *model.Model {
	xml := `<objectModel xmlns="http://standards.ieee.org/IEEE1516-2025"><dataTypes>`
	for _, table := range []string{"enumeratedData", "arrayData", "fixedRecordData", "variantRecordData"} {
		xml += fmt.Sprintf("<%sTypes>%s</%[1]sTypes>", table, s.tables[table])
	}
	m, err := model.Parse("shapes.xml", []byte(xml+"</dataTypes></objectModel>"))
	must(t, err)
	return m
}

func TestEncodingsAgreeWithTheClients(t *testing.T) {
	inEachEdition(t, func(t *testing.T, e edition) {
		s := &shapes{Rand: rand.New(rand.NewPCG(1516, 2)), evolved: e.name == "Evolved", tables: map[string]string{}}
		var names, jsons, prefixes []string
		for i := range 1000 {
			shape := s.any(1 + i/400)
			for range 4 {
				json, prefix := shape.draw()
				names, jsons, prefixes = append(names, shape.name), append(jsons, json), append(prefixes, prefix)
			}
		}
		cmd := java(t, nil, "Encodings", e.api)
		cmd.Stdin, cmd.Stderr = strings.NewReader(strings.Join(prefixes, "\n")), os.Stderr
		output, err := cmd.Output()
		must(t, err)
		m, theirs, failures := s.model(t), strings.Fields(string(output)), 0
		if len(theirs) != len(names) {
			t.Fatalf("%d values gave %d encodings", len(names), len(theirs))
		}
		for i := 0; i < len(names) && failures < 8; i++ {
			typ, err := m.Type(names[i])
			must(t, err)
			ours, err := typ.FromJSON(nil, []byte(jsons[i]))
			if must(t, err); hex.EncodeToString(ours) != theirs[i] {
				t.Errorf("%s\nours   %x\ntheirs %s", prefixes[i], ours, theirs[i])
				failures++
			}
		}
	})
}
