package model

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// ObjectID names an object: the simulation that registered it, and a number
// that this simulation chose.
type ObjectID struct {
	Origin string
	Number uint64
}

// ParseObjectID reads "NAME:NUMBER".
func ParseObjectID(s string) (ObjectID, error) {
	if colon := strings.LastIndexByte(s, ':'); colon > 0 {
		if n, err := strconv.ParseUint(s[colon+1:], 10, 64); err == nil {
			return ObjectID{s[:colon], n}, nil
		}
	}
	return ObjectID{}, notObjectID(s)
}

func notObjectID[S text](s S) error {
	return fmt.Errorf("%q is not an object id: expected NAME:NUMBER", excerpt(s))
}

// String returns "NAME:NUMBER".
func (id ObjectID) String() string { return id.Origin + ":" + strconv.FormatUint(id.Number, 10) }

// AppendText appends "NAME:NUMBER", or nothing for the zero ObjectID, which
// stands for no object.
func (id ObjectID) AppendText(dst []byte) ([]byte, error) {
	if id == (ObjectID{}) {
		return dst, nil
	}
	return strconv.AppendUint(append(append(dst, id.Origin...), ':'), id.Number, 10), nil
}

// MarshalText returns what AppendText appends.
func (id ObjectID) MarshalText() ([]byte, error) { return id.AppendText(nil) }

// UnmarshalText is the inverse of MarshalText.
func (id *ObjectID) UnmarshalText(text []byte) (err error) {
	if *id = (ObjectID{}); len(text) > 0 {
		*id, err = ParseObjectID(string(text))
	}
	return err
}

func isObjectID(v []byte) bool {
	colon := bytes.LastIndexByte(v, ':')
	_, err := strconv.ParseUint(string(v[colon+1:]), 10, 64)
	return len(v) == 0 || colon > 0 && err == nil
}
