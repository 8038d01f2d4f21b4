package syntax

import (
	"encoding/json"
	"unicode"
	"unicode/utf8"

	"github.com/alsp/alsp/internal/jsonnum"
	"github.com/alsp/alsp/internal/refusal"
)

var keywords = map[string]int{
	"advance": tAdvance, "and": tAnd, "at": tAt, "between": tBetween, "box": tBox, "circle": tCircle,
	"create": tCreate, "delete": tDelete, "end": tEnd, "false": tFalse, "ignore": tIgnore, "in": tIn,
	"interaction": tInteraction, "interest": tInterest, "join": tJoin, "keep": tKeep, "lock": tLock,
	"locks": tLocks, "lookahead": tLookahead, "next": tNext, "not": tNot, "observer": tObserver, "or": tOr,
	"poll": tPoll, "polygon": tPolygon, "publish": tPublish, "refresh": tRefresh, "register": tRegister,
	"resign": tResign, "save": tSave, "saved": tSaved, "saves": tSaves, "start": tStart,
	"subscribe": tSubscribe, "sync": tSync, "true": tTrue, "unlock": tUnlock, "unlocked": tUnlocked,
	"unpublish": tUnpublish, "unsubscribe": tUnsubscribe, "update": tUpdate, "verify": tVerify,
	"where": tWhere, "within": tWithin,
}

// word is a name that the parser has met, and its token when it stands bare.
type word struct {
	text  string
	token int
}

// Bounds on the names that a parser remembers.
const (
	maxWords     = 4096
	maxWordBytes = 256
)

// intern first tries the word that stood in the same place in the line before.
func (p *state) intern(text []byte) word {
	likely := &p.recent[p.wordCount%len(p.recent)]
	if p.wordCount++; likely.text != string(text) {
		*likely = p.lookUp(text)
	}
	return *likely
}

func (p *state) lookUp(text []byte) word {
	w, known := p.words[string(text)]
	if known {
		return w
	}
	w = word{string(text), tWord}
	if token, ok := keywords[w.text]; ok {
		w.token = token
	}
	if p.words == nil || len(p.words) == maxWords {
		p.words = map[string]word{}
	}
	if len(text) <= maxWordBytes {
		p.words[w.text] = w
	}
	return w
}

// Lex returns the next token, or 0 at the end of the line.
func (p *state) Lex(value *yySymType) (token int) {
	if p.entry != 0 {
		token, p.entry = p.entry, 0
		return token
	}
	if p.err == nil {
		p.skipSpace()
		p.start = p.pos
		token = p.scan(value)
		value.from, value.to = p.start, p.pos
	}
	if p.err != nil {
		return tInvalid
	}
	return token
}

func (p *state) scan(value *yySymType) int {
	if p.pos == len(p.line) {
		return 0
	}
	switch c := p.line[p.pos]; {
	case c == '{':
		p.scanValues()
		return tValues
	case c == '"':
		value.text = p.scanString()
		return p.objectOr(tString, value.text)
	case isDigit(c), c == '-', c == '.' && isDigit(p.peek(1)):
		for isNumeral(p.peek(0)) || isLetter(p.peek(0)) {
			p.pos++
		}
		return tNumber
	}
	if n := wordLength(p.line[p.pos:]); n > 0 {
		p.pos += n
		w := p.intern(p.line[p.start:p.pos])
		value.text = w.text
		return p.objectOr(w.token, w.text)
	}
	return p.scanSign()
}

// objectOr reads the ":NUMBER" that makes a name an object id, if it follows.
func (p *state) objectOr(token int, name string) int {
	if p.peek(0) != ':' || !isDigit(p.peek(1)) {
		return token
	}
	from := p.pos + 1
	p.pos = jsonnum.SkipDigits(p.line, from)
	p.statement.Origin = name
	p.setNumber(from, p.pos)
	return tObject
}

var signsBeforeEqual = map[rune]int{'!': tNotEqual, '<': tAtMost, '>': tAtLeast}

func (p *state) scanSign() int {
	sign, size := utf8.DecodeRune(p.line[p.pos:])
	p.pos += size
	if token, ok := signsBeforeEqual[sign]; ok && p.peek(0) == '=' {
		p.pos++
		return token
	}
	switch sign {
	case '(', ')', ',', '.', '=', '<', '>':
		return int(sign)
	}
	return tInvalid
}

func (p *state) scanString() string {
	from := p.pos
	if p.skipString() {
		return p.intern(p.line[from+1 : p.pos-1]).text
	}
	var text string
	if err := json.Unmarshal(p.line[from:p.pos], &text); err != nil {
		p.fail(refusal.New(refusal.Syntax, "the string at column %d is not a JSON string: %w", p.column(from), err))
	}
	return text
}

// skipString passes a string, and reports whether it is closed and stands for just the bytes within.
func (p *state) skipString() (plain bool) {
	plain = true
	for i := p.pos + 1; i < len(p.line); i++ {
		switch c := p.line[i]; {
		case c == '"':
			p.pos = i + 1
			return plain
		case c == '\\':
			plain = false
			i++
		case c < ' ':
			plain = false
		}
	}
	p.pos = len(p.line)
	return false
}

func (p *state) skipSpace() {
	for isSpace(p.peek(0)) {
		p.pos++
	}
}

// peek returns 0 beyond the end of the line.
func (p *state) peek(ahead int) byte {
	if i := p.pos + ahead; i < len(p.line) {
		return p.line[i]
	}
	return 0
}

// wordLength measures identifiers joined by dots. People write hyphens in names, so those pass too.
func wordLength(text []byte) int {
	end := 0
	for end < len(text) && isLetter(text[end]) {
		end++
	}
	for i := end; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case inIdentifier(r, i == 0 || text[i-1] == '.'):
			end = i + size
		case i == 0 || i != end || r != '.' && r != '-':
			return end
		}
		i += size
	}
	return end
}

func inIdentifier(r rune, first bool) bool {
	if r < utf8.RuneSelf {
		return isLetter(byte(r)) || !first && isDigit(byte(r))
	}
	return unicode.IsLetter(r) || !first && unicode.In(r, unicode.Mn, unicode.Mc)
}

// IsBare reports whether name is printed without quotes: an identifier, or several joined by dots.
func IsBare(name string) bool {
	first := true
	for _, r := range name {
		if !inIdentifier(r, first) && (first || r != '.') {
			return false
		}
		first = r == '.'
	}
	return !first
}

func isSpace(c byte) bool   { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }
func isDigit(c byte) bool   { return c-'0' < 10 }
func isLetter(c byte) bool  { return (c|0x20)-'a' < 26 || c == '_' }
func isNumeral(c byte) bool { return isDigit(c) || c == '-' || c == '+' || c == '.' }
