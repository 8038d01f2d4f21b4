package model

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// element is a node of an XML document, without its namespace.
type element struct {
	tag        string
	line       int
	attributes []xml.Attr
	text       []byte
	children   []*element
}

// parseXML reads a document. encoding/xml knows only the five predefined
// entities and opens nothing, so no entity or DTD can be followed.
func parseXML(file string, data []byte) (*element, error) {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	decoder.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if utf8.Valid(data) { // the label is stale once a byte-order mark was obeyed
			return input, nil
		}
		return charset.NewReaderLabel(label, input)
	}
	open := []*element{{}}
	for count := 0; ; {
		line, _ := decoder.InputPos()
		token, err := decoder.Token()
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, Place{file, syntax.Line}.errorf("%s", syntax.Msg)
		} else if errors.Is(err, io.EOF) {
			return open[0], nil
		} else if err != nil {
			return nil, Place{file, line}.errorf("%w", err)
		}
		switch parent := open[len(open)-1]; token := token.(type) {
		case xml.StartElement:
			if count++; len(open) > maxElementNesting || count > maxSlots {
				return nil, Place{file, line}.errorf("the file has more than %d elements, or nests them more than %d deep", maxSlots, maxElementNesting)
			}
			e := &element{tag: token.Name.Local, line: line, attributes: token.Attr}
			parent.children, open = append(parent.children, e), append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if len(parent.children) == 0 && (parent.text != nil || len(bytes.TrimSpace(token)) > 0) {
				parent.text = append(parent.text, token...)
			}
		}
	}
}

// all returns the descendants at the end of a path of tags.
func (e *element) all(path ...string) (found []*element) {
	if len(path) == 0 {
		return []*element{e}
	}
	for _, child := range e.children {
		if child.tag == path[0] {
			found = append(found, child.all(path[1:]...)...)
		}
	}
	return found
}

// get returns a property, which the format of 2000 writes as an attribute and
// the later ones as a child.
func (e *element) get(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name {
			return strings.TrimSpace(a.Value)
		}
	}
	for _, child := range e.children {
		if child.tag == name {
			return child.value()
		}
	}
	return ""
}

func (e *element) value() string { return string(bytes.TrimSpace(e.text)) }

// optional is get for a property of one line, which "NA" leaves out.
func (e *element) optional(name string) string {
	if value := oneLine(e.get(name)); value != "NA" {
		return value
	}
	return ""
}

// add appends a child and returns it.
func (e *element) add(tag string) *element {
	child := &element{tag: tag}
	e.children = append(e.children, child)
	return child
}

// set adds a child with text for each pair of tag and value, unless the value is empty.
func (e *element) set(pairs ...string) *element {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			e.add(pairs[i]).text = []byte(pairs[i+1])
		}
	}
	return e
}

func (e *element) attribute(name, value string) {
	e.attributes = append(e.attributes, xml.Attr{Name: xml.Name{Local: name}, Value: value})
}

// MarshalXML writes the element and all below it.
func (e *element) MarshalXML(encoder *xml.Encoder, _ xml.StartElement) error {
	return encoder.EncodeElement(struct {
		Text     []byte `xml:",chardata"`
		Children []*element
	}{e.text, e.children}, xml.StartElement{Name: xml.Name{Local: e.tag}, Attr: e.attributes})
}
