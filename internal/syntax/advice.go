package syntax

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/suggest"
)

// forms gives, by its first word, how each statement is written.
var forms = map[string]string{
	"advance":     "advance T",
	"delete":      "delete NAME:NUMBER [at T]",
	"ignore":      "ignore interaction KIND",
	"interaction": "interaction KIND [at T] {...}",
	"join":        "join NAME lookahead SECONDS [saves], or join NAME observer",
	"lock":        "lock NAME:NUMBER (ATTR, ...) [at T]",
	"locks":       "locks NAME:NUMBER",
	"next":        "next T",
	"poll":        "poll [SECONDS]",
	"publish":     "publish CLASS [(ATTR, ...)], or publish interaction KIND",
	"refresh":     "refresh NAME:NUMBER [(ATTR, ...)] [at T], or the same with a CLASS",
	"register":    "register NUMBER CLASS [unlocked (ATTR, ...)]",
	"resign":      "resign [keep]",
	"save":        "save LABEL at T",
	"saved":       "saved {...}",
	"start":       "start alone on its line",
	"subscribe":   "subscribe CLASS [create (ATTR, ...)] [interest (ATTR, ...)] [where FILTER], or subscribe interaction KIND",
	"sync":        "sync LABEL",
	"unlock":      "unlock NAME:NUMBER (ATTR, ...) [at T]",
	"unpublish":   "unpublish CLASS, or unpublish interaction KIND",
	"unsubscribe": "unsubscribe CLASS, or unsubscribe interaction KIND",
	"update":      "update NAME:NUMBER [at T] {...}",
	"verify":      "verify alone on its line",
}

const filterForm = `a filter as tests such as size >= 3, side = "red", size between 1 and 5, size in (1, 2) ` +
	`or position within box(SOUTH, WEST, NORTH, EAST), joined by not, and, or and brackets; put enumerators and text in double quotes`

// Error is called by the generated parser, whose own message names tokens and not remedies.
func (p *state) Error(string) {
	if p.err != nil {
		return
	}
	form := filterForm
	if !p.inFilter {
		verb := p.rest(0)
		if n := wordLength(verb); n > 0 {
			verb = verb[:n]
		}
		if form = forms[string(verb)]; form == "" {
			p.fail(refusal.New(refusal.Syntax, "%s is not a statement%s", excerpt(verb), verbHint(verb)))
			return
		}
	}
	found := "the line ends too soon"
	if p.start < len(p.line) {
		found = fmt.Sprintf("unexpected %s at column %d", excerpt(p.line[p.start:p.pos]), p.column(p.start))
	}
	p.fail(refusal.New(refusal.Syntax, "%s: write %s", found, form))
}

func verbHint(verb []byte) string {
	verbs := slices.Sorted(maps.Keys(forms))
	if hint := suggest.Hint(string(verb), verbs); hint != "" {
		return hint
	}
	return ": begin with one of " + strings.Join(verbs, ", ")
}

func (p *state) column(offset int) int { return 1 + utf8.RuneCount(p.line[:offset]) }

// excerpt quotes the beginning of what a user wrote.
func excerpt(text []byte) string {
	const most = 40
	if len(text) > most {
		return strconv.Quote(string(bytes.ToValidUTF8(text[:most], nil)) + "...")
	}
	return strconv.Quote(string(text))
}
