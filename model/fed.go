package model

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/alsp/alsp/internal/suggest"
)

// clause is a bracketed list of an HLA 1.3 .fed file: words, then clauses.
type clause struct {
	place    Place
	words    []string
	children []*clause
}

func (c *clause) word(i int) string {
	if i < len(c.words) {
		return c.words[i]
	}
	return ""
}

func (c *clause) keyword() string { return strings.ToLower(c.word(0)) }

func parseClauses(file, source string) (*clause, error) {
	open, place, count := []*clause{{}}, Place{File: file}, 0
	for line := range strings.Lines(source) {
		place.Line++
		line, _, _ = strings.Cut(line, ";")
		for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
			current, length := open[len(open)-1], 1
			switch count++; {
			case len(open) > maxElementNesting || count > maxSlots:
				return nil, place.errorf("the file has more than %d words, or nests brackets more than %d deep", maxSlots, maxElementNesting)
			case line[0] == '(':
				c := &clause{place: place}
				current.children, open = append(current.children, c), append(open, c)
			case len(open) == 1:
				return nil, place.errorf("%q lies outside the brackets", excerpt(line))
			case line[0] == ')':
				open = open[:len(open)-1]
			default:
				if length = strings.IndexFunc(line, func(r rune) bool { return r == '(' || r == ')' || unicode.IsSpace(r) }); length < 0 {
					length = len(line)
				}
				current.words = append(current.words, oneLine(strings.Trim(line[:length], `"`)))
			}
			line = line[length:]
		}
	}
	if len(open) > 1 {
		return nil, open[len(open)-1].place.errorf("this bracket is never closed")
	}
	return open[0], nil
}

func (m *module) readFED() error {
	document, err := parseClauses(m.file, string(m.data))
	if err != nil {
		return err
	}
	if len(document.children) != 1 || document.children[0].keyword() != "fed" {
		return Place{m.file, 1}.errorf("expected one list that begins with (FED")
	}
	r := fedReader{m, map[string][]string{}}
	for _, section := range document.children[0].children {
		switch section.keyword() {
		case "fedversion":
		case "federation":
			if section.word(1) != "" {
				m.name = section.word(1)
			}
		case "spaces":
			r.readSpaces(section)
		case "objects":
			err = r.readMembers(&m.objects, section, "attribute", "", true)
		case "interactions":
			err = r.readMembers(&m.interactions, section, "parameter", "", true)
		default:
			err = section.unexpected("federation", "fedversion", "spaces", "objects", "interactions")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *clause) unexpected(known ...string) error {
	return c.place.errorf("expected %s, not %s%s", strings.Join(known, " or "), strconv.Quote(excerpt(c.word(0))), suggest.Hint(c.keyword(), known))
}

type fedReader struct {
	*module
	spaces map[string][]string // the dimensions of each routing space
}

func (r fedReader) readSpaces(section *clause) {
	for _, space := range section.children {
		for _, d := range space.children {
			r.spaces[space.word(1)] = append(r.spaces[space.word(1)], d.word(1))
			r.dimensions = append(r.dimensions, Dimension{Name: d.word(1), Place: d.place})
		}
	}
}

// delivery reads the words after a name: transportation, order, routing space.
func (r fedReader) delivery(c *clause) (Delivery, []string) {
	transportation := c.word(2)
	switch strings.TrimPrefix(strings.ToLower(transportation), "fed_") {
	case "reliable":
		transportation = reliable
	case "best_effort":
		transportation = bestEffort
	}
	return delivery(strings.TrimPrefix(strings.ToLower(c.word(3)), "fed_"), transportation), r.spaces[c.word(4)]
}

// readMembers reads the attributes and subclasses of one class.
func (r fedReader) readMembers(t *tree, of *clause, member, class string, top bool) error {
	for _, c := range of.children {
		d := declared{name: c.word(1), place: c.place}
		how, dimensions := r.delivery(c)
		switch {
		case c.keyword() == "sec_level":
		case c.keyword() != member && c.keyword() != "class":
			return c.unexpected("class", member)
		case d.name == "":
			return c.place.errorf("this %s has no name", c.keyword())
		case c.keyword() == member:
			if member == "parameter" || !isPrivilege(d.name) {
				t.attributes = append(t.attributes, attributeDecl{declared: d, Delivery: how, class: class, dimensions: dimensions})
			}
		case class == "" && (strings.EqualFold(d.name, "Manager") || strings.EqualFold(d.name, "RTIprivate")):
			// These branches belong to an HLA 1.3 RTI, not to the model.
		case strings.Contains(d.name, ".") || len(class)+len(d.name) > maxName:
			return c.place.errorf("the class name %q holds a dot or is too long", excerpt(d.name))
		default:
			if d.name = childName(class, d.name); top && rootName.MatchString(d.name) {
				d.name = ""
			}
			t.classes = append(t.classes, classDecl{declared: d, Delivery: how, dimensions: dimensions})
			if err := r.readMembers(t, c, member, d.name, false); err != nil {
				return err
			}
		}
	}
	return nil
}
