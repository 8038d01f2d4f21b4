package text_test

import "testing"

// paths are the ways in which a story's ACMs meet. open returns the URLs that they take in turn.
var paths = []struct {
	name string
	open func(*testing.T) []string
}{
	{"memory", func(*testing.T) []string { return []string{"memory:"} }},
}
