package hla

import (
	"bytes"

	"github.com/alsp/alsp/internal/wire"
)

// coder writes values, or with a reader reads them, so that a layout is spelled out once for both.
type coder struct {
	b wire.Buffer
	r *wire.Reader
}

func (c *coder) reading() bool { return c.r != nil }

func number[T ~int | ~int32 | ~int64 | ~uint8 | ~uint32 | ~uint64](c *coder, values ...*T) {
	for _, v := range values {
		if c.reading() {
			*v = T(c.r.Uint())
		} else {
			c.b = c.b.Uint(uint64(*v))
		}
	}
}

func (c *coder) flags(values ...*bool) {
	for _, v := range values {
		if c.reading() {
			*v = c.r.Bool()
		} else {
			c.b = c.b.Bool(*v)
		}
	}
}

func (c *coder) texts(values ...*string) {
	for _, v := range values {
		if c.reading() {
			*v = c.r.Text()
		} else {
			c.b = c.b.Text(*v)
		}
	}
}

func (c *coder) bytes(v *[]byte) {
	if c.reading() {
		*v = bytes.Clone(c.r.Bytes())
	} else {
		c.b = c.b.Bytes(*v)
	}
}

func (c *coder) count(n int) int {
	if c.reading() {
		return c.r.Count()
	}
	c.b = c.b.Int(n)
	return n
}

func list[S ~[]T, T any](c *coder, items *S, each func(*T)) {
	if n := c.count(len(*items)); c.reading() && n > 0 {
		*items = make(S, n)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func table[M ~map[K]V, K comparable, V any](c *coder, m *M, each func(*K, *V)) {
	n := c.count(len(*m))
	if !c.reading() {
		for k, v := range *m {
			each(&k, &v)
		}
		return
	}
	for range n {
		var k K
		var v V
		each(&k, &v)
		*m = made(*m)
		(*m)[k] = v
	}
}

// fresh returns what a pointer points to, which it makes when reading.
func fresh[T any](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

// reference codes a pointer, which may be nil, as a key that is not zero.
func reference[T any](c *coder, p **T, key func(*T) handle, find func(handle) *T) {
	var h handle
	if *p != nil {
		h = key(*p)
	}
	if number(c, &h); c.reading() {
		*p = find(h)
	}
}

func entryOf[T any](m map[handle]*T) func(handle) *T { return func(h handle) *T { return m[h] } }

func (c *coder) participant(p *participant) { c.texts(&p.name, &p.federateType) }
