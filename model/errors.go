package model

import (
	"fmt"
	"strings"
)

// valueError says which part of a value does not fit its type.
type valueError struct {
	path string // such as "route[2].lat"
	err  error
}

func (e *valueError) Error() string { return e.path + ": " + e.err.Error() }

func (e *valueError) Unwrap() error { return e.err }

// within puts one more step in front of the path of err.
func within(step string, err error) error {
	inner, ok := err.(*valueError) //nolint:errorlint // only an unwrapped path may be lengthened
	switch {
	case !ok:
		return &valueError{step, err}
	case strings.HasPrefix(inner.path, "["):
		return &valueError{step + inner.path, inner.err}
	}
	return &valueError{step + "." + inner.path, inner.err}
}

func withinElement(i int, err error) error { return within(fmt.Sprintf("[%d]", i), err) }

func (t *Type) cannotHold(what string) error { return fmt.Errorf("%v cannot hold %s", t, what) }

type text interface{ ~string | ~[]byte }

// excerpt copies the start of s for an error message, so s does not escape.
func excerpt[S text](s S) string {
	const most = 80
	short := append(make([]byte, 0, most+3), s[:min(len(s), most)]...)
	if len(s) > most {
		short = append(short, "..."...)
	}
	return string(short)
}

// Place is where something was declared.
type Place struct {
	File string
	Line int
}

// String returns "FILE:LINE", or the file alone if the line is not known.
func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (p Place) errorf(format string, args ...any) error {
	return fmt.Errorf("%v: %w", p, fmt.Errorf(format, args...))
}

func allOrNothing(dst, out []byte, err error) ([]byte, error) {
	if err != nil {
		return dst, err
	}
	return out, nil
}
