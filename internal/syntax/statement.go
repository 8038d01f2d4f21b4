// Package syntax parses the text protocol's statements and filters, with the LALR(1) grammar in grammar.y.
//
// It knows no model: whether a name exists, or a value suits its type, is for its callers to say.
// A Parser reuses its memory and remembers the names it has met, so that a run of updates allocates nothing.
package syntax

import "github.com/alsp/alsp/internal/simtime"

//go:generate go tool goyacc -l -v "" -o grammar.go grammar.y

// The limits of the protocol.
const (
	MaxLineBytes = 16 << 20
	MaxDepth     = 64 // of a value's brackets, and of a filter's brackets and negations
)

// Verb says which statement a line holds.
type Verb int

// The statements. Blank stands for an empty line or a comment.
const (
	Blank Verb = iota
	Join
	Start
	Resign
	Publish
	PublishInteraction
	Unpublish
	UnpublishInteraction
	Subscribe
	SubscribeInteraction
	IgnoreInteraction
	Unsubscribe
	UnsubscribeInteraction
	Register
	Update
	Interaction
	Delete
	Refresh
	RefreshClass
	Lock
	Unlock
	Locks
	Verify
	Advance
	Next
	Poll
	Sync
	Save
	Saved
)

// Statement is one parsed line. Its strings may be kept; its slices last until the next line is parsed.
type Statement struct {
	Verb Verb
	Name string       // of the member, class, kind or label
	Time simtime.Time // the stamp, target, lookahead or span; Untimed if there is none

	Origin string // of the object
	Number uint64

	Attributes       []string
	Create, Interest []string // nil where the clause is left out
	Where            string   // the text of the filter

	JSON   []byte  // the values, as written
	Values []Value // the same, member by member

	Observer, Saves, Keep bool
}

// Value is one member of a statement's JSON object.
type Value struct {
	Name string
	JSON []byte
}

func (s *Statement) is(verb Verb, name string) *Statement {
	s.Verb, s.Name = verb, name
	return s
}

func (s *Statement) addAttribute(name string) { s.Attributes = append(s.Attributes, name) }

func (s *Statement) takeAttributes() []string {
	taken := append([]string{}, s.Attributes...)
	s.Attributes = s.Attributes[:0]
	return taken
}

// Op is the operator of a Filter.
type Op int

// The operators. The first three have Terms, the others a Path and Literals.
const (
	Or Op = iota + 1
	And
	Not
	Equal
	NotEqual
	Less
	AtMost
	Greater
	AtLeast
	Between
	In
	Box
	Circle
	Polygon
)

// Filter is a node of a parsed filter.
type Filter struct {
	Op       Op
	Terms    []*Filter
	Path     []string // an attribute, then fields
	Literals []string // each a JSON number, string or boolean
}

// combine keeps a chain of one operator flat, so that its length does not become depth.
func combine(op Op, left, right *Filter) *Filter {
	if left.Op != op {
		left = &Filter{Op: op, Terms: []*Filter{left}}
	}
	left.Terms = append(left.Terms, right)
	return left
}
