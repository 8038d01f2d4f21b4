// Package refusal classifies errors, so that every front end can tell its user the same thing in its own terms.
package refusal

import (
	"errors"
	"fmt"
)

// Code is the kind of a refusal. It is an error itself, to serve as the target of errors.Is.
type Code string

// The codes of refused calls, spelled as in the text protocol.
const (
	Syntax       Code = "syntax"
	State        Code = "state"
	Unknown      Code = "unknown"
	Duplicate    Code = "duplicate"
	Type         Code = "type"
	NotPublished Code = "not-published"
	NotOwner     Code = "not-owner"
	TooEarly     Code = "too-early"
	Limit        Code = "limit"
)

func (c Code) Error() string { return string(c) }

type refusal struct {
	code Code
	error
}

func (r refusal) Unwrap() []error { return []error{r.code, r.error} }

// New returns an error that matches code and reads as the formatted message alone. The format may use %w.
func New(code Code, format string, args ...any) error {
	return refusal{code, fmt.Errorf(format, args...)}
}

// CodeOf returns the code that err carries, or "".
func CodeOf(err error) Code {
	var code Code
	errors.As(err, &code)
	return code
}
