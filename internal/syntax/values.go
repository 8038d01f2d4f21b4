package syntax

import (
	"encoding/json"
	"errors"

	"github.com/alsp/alsp/internal/jsonnum"
	"github.com/alsp/alsp/internal/refusal"
)

// scanValues takes the rest of the line as a JSON object, and splits it into its members.
func (p *state) scanValues() {
	p.statement.JSON = p.rest(p.start)
	if !p.splitValues() {
		p.fail(p.explainValues())
	}
	p.pos = len(p.line)
}

func (p *state) splitValues() bool {
	p.pos++
	for first := true; !p.accept('}'); first = false {
		if !first && !p.accept(',') || p.peek(0) != '"' {
			return false
		}
		name := p.scanString()
		if p.err != nil || !p.accept(':') {
			return false
		}
		from := p.pos
		if !p.skipValue() {
			return false
		}
		p.statement.Values = append(p.statement.Values, Value{name, p.line[from:p.pos]})
	}
	return p.pos == len(p.line)
}

// accept passes white space, and c with the space behind it if c comes next.
func (p *state) accept(c byte) bool {
	p.skipSpace()
	if p.peek(0) != c {
		return false
	}
	p.pos++
	p.skipSpace()
	return true
}

// skipValue passes one JSON value and reports whether it is well formed. Numbers and plain
// strings, which are most values, are known to be so once their end is found.
func (p *state) skipValue() bool {
	from := p.pos
	switch c := p.peek(0); {
	case c == '"':
		if p.skipString() {
			return true
		}
	case c == '{' || c == '[':
		p.skipBrackets()
	case isLetter(c):
		p.pos += wordLength(p.line[from:])
	default:
		p.pos += numberLength(p.line[from:])
		return p.pos > from
	}
	return p.err == nil && json.Valid(p.line[from:p.pos])
}

func (p *state) skipBrackets() {
	for depth := 1; p.pos < len(p.line); {
		switch p.line[p.pos] {
		case '"':
			p.skipString()
			continue
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		p.pos++
		if depth > MaxDepth {
			p.fail(refusal.New(refusal.Limit, "the values nest more than %d levels deep: flatten them", MaxDepth))
		}
		if depth == 1 || p.err != nil {
			return
		}
	}
}

func (p *state) explainValues() error {
	if p.err != nil {
		return p.err
	}
	column, why := p.column(p.pos), "unexpected text"
	if wrong, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(p.statement.JSON, new(json.RawMessage))); ok {
		column, why = p.column(p.start+int(wrong.Offset)-1), wrong.Error()
	}
	return refusal.New(refusal.Syntax, `%s at column %d: the values must be one JSON object that ends the line, such as {"name": "A", "size": 3}`, why, column)
}

// numberLength measures the JSON number that text begins with, or returns 0.
func numberLength(text []byte) int { return max(jsonnum.End(text, 0), 0) }
