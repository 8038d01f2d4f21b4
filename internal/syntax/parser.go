package syntax

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/simtime"
)

// Parser parses one line after another. The zero value is ready for use.
type Parser struct {
	machine yyParserImpl
	state   state
}

// state is what the lexer and the grammar's actions share.
type state struct {
	line       []byte
	start, pos int // of the latest token, and just past it
	entry      int // the token to begin with, until it has been read
	words      map[string]word
	recent     [16]word
	wordCount  int // in this line
	err        error

	// The latest time, since a step's statements mostly share one.
	time     simtime.Time
	timeText []byte

	statement Statement
	filter    *Filter
	literals  []string
	depth     int
	inFilter  bool
}

// These two keep the grammar's actions short.
func p(lexer yyLexer) *state     { return lexer.(*state) }
func s(lexer yyLexer) *Statement { return &p(lexer).statement }

// ErrLongLine refuses a line of more than MaxLineBytes.
var ErrLongLine = refusal.New(refusal.Limit, "the line is longer than %d MiB: send the values in several statements", MaxLineBytes>>20)

// Parse parses a line without its line ending. The result is overwritten by the next call.
func (r *Parser) Parse(line []byte) (*Statement, error) {
	if rest := bytes.TrimLeft(line, " \t"); len(rest) > 0 && rest[0] == '#' {
		line = nil
	}
	if err := r.run(tLine, line); err != nil {
		return nil, err
	}
	return &r.state.statement, nil
}

// ParseFilter parses what follows `where`.
func ParseFilter(text string) (*Filter, error) {
	var r Parser
	if err := r.run(tFilter, []byte(text)); err != nil {
		return nil, err
	}
	return r.state.filter, nil
}

func (r *Parser) run(entry int, line []byte) error {
	if len(line) > MaxLineBytes {
		return ErrLongLine
	}
	if !utf8.Valid(line) {
		return refusal.New(refusal.Syntax, "the line is not valid UTF-8: send or save it in that encoding")
	}
	p := &r.state
	p.line, p.start, p.pos, p.entry, p.inFilter = line, 0, 0, entry, entry == tFilter
	p.err, p.literals, p.depth, p.wordCount = nil, nil, 0, 0
	p.statement = Statement{Time: simtime.Untimed, Attributes: p.statement.Attributes[:0], Values: p.statement.Values[:0]}
	r.machine.Parse(p)
	return p.err
}

// fail keeps the first error. The lexer yields nothing valid after it, which stops the parse.
func (p *state) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *state) rest(from int) []byte { return bytes.TrimSpace(p.line[from:]) }

func (p *state) setTime(from, to int) {
	if text := p.line[from:to]; !bytes.Equal(text, p.timeText) {
		t, err := simtime.Parse(string(text))
		if err != nil {
			p.fail(err)
			return
		}
		p.time, p.timeText = t, append(p.timeText[:0], text...)
	}
	p.statement.Time = p.time
}

func (p *state) setNumber(from, to int) {
	digits := p.line[from:to]
	n, err := strconv.ParseUint(string(digits), 10, 64)
	p.statement.Number = n
	if err != nil {
		p.fail(refusal.New(refusal.Type, "%s cannot number an object: use a whole number from 0 to 18446744073709551615", excerpt(digits)))
	}
}

// setQuotedObject accepts an id as it is written among values: "NAME:NUMBER".
func (p *state) setQuotedObject(id string) {
	if !p.splitObject(id) {
		p.fail(refusal.New(refusal.Syntax, "%s is not an object id: write NAME:NUMBER, such as ground:7", excerpt([]byte(id))))
	}
}

func (p *state) splitObject(id string) bool {
	colon := strings.LastIndexByte(id, ':')
	n, err := strconv.ParseUint(id[colon+1:], 10, 64)
	if colon <= 0 || err != nil {
		return false
	}
	p.statement.Origin, p.statement.Number = id[:colon], n
	return true
}

func (p *state) refreshNamed(name string) {
	if p.splitObject(name) {
		p.statement.is(Refresh, "")
	} else {
		p.statement.is(RefreshClass, name)
	}
}

func (p *state) deeper() {
	if p.depth++; p.depth > MaxDepth {
		p.fail(refusal.New(refusal.Limit, "the filter nests more than %d levels deep: use fewer brackets and nots", MaxDepth))
	}
}

// extend adds to a path. Dots part a bare word, but not a string.
func (p *state) extend(f *Filter, name string, from int) *Filter {
	if p.line[from] == '"' {
		f.Path = append(f.Path, name)
	} else {
		f.Path = append(f.Path, strings.Split(name, ".")...)
	}
	return f
}

func (p *state) addLiteral(from, to int) {
	text := p.line[from:to]
	if isNumeral(text[0]) && numberLength(text) != len(text) {
		p.fail(refusal.New(refusal.Syntax, "%s is not a number: write it as in JSON, such as 5, -0.25 or 1e3", excerpt(text)))
	}
	p.literals = append(p.literals, string(text))
}

func (p *state) test(f *Filter, op Op) *Filter {
	f.Op, f.Literals, p.literals = op, p.literals, nil
	if advice := shapeAdvice(op, len(f.Literals)); advice != "" {
		p.fail(refusal.New(refusal.Syntax, "the shape has %d numbers: write %s", len(f.Literals), advice))
	}
	return f
}

func shapeAdvice(op Op, numbers int) string {
	switch {
	case op == Box && numbers != 4:
		return "box(SOUTH, WEST, NORTH, EAST)"
	case op == Circle && numbers != 3:
		return "circle(LAT, LON, METRES)"
	case op == Polygon && (numbers < 6 || numbers%2 != 0):
		return "polygon(LAT, LON, ...) with three corners or more"
	}
	return ""
}
