// Package yamldoc parses the YAML that people write, and says where and why a file does not parse.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// Decode parses a file that holds one YAML document. The root is nil if the file is empty.
// An error comes with the line at fault.
func Decode(data []byte) (root *yaml.Node, line int, err error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err = decoder.Decode(&document); err == nil {
		err = decoder.Decode(&second)
	}
	switch {
	case err == nil && !IsEmpty(second.Content[0]):
		return nil, second.Line, errors.New("the file holds a second document")
	case err != nil && !errors.Is(err, io.EOF):
		line, err = explain(string(data), err)
		return nil, line, err
	case len(document.Content) == 0:
		return nil, 0, nil
	}
	return document.Content[0], 0, nil
}

var parserPlace = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// explain finds the line and cause of a syntax error. The parser names no line for the first or for a bad
// encoding, and does not know the slips that cannot be seen or were pasted along.
func explain(text string, err error) (int, error) {
	at, cause := 1, parserPlace.ReplaceAllString(err.Error(), "")
	if match := parserPlace.FindStringSubmatch(err.Error()); match != nil && match[1] != "" {
		at, _ = strconv.Atoi(match[1])
	}
	for i, line := range strings.Split(text, "\n") {
		switch {
		case strings.Contains(cause, "UTF-8") && !utf8.ValidString(line):
			return i + 1, errors.New("this line is not UTF-8: save the file in that encoding")
		case strings.Contains(line, ":\u00a0"), strings.HasPrefix(strings.TrimLeft(line, " "), "\u00a0"):
			return i + 1, errors.New("a no-break space is no space to YAML: type an ordinary one")
		case unquotedArray.MatchString(line):
			return i + 1, errors.New(`an array type needs quotes, as in "[]Position"`)
		case strings.HasPrefix(line, "```"):
			return i + 1, fmt.Errorf("%s; remove the lines of backticks", cause)
		case strings.HasPrefix(line, "\t") && strings.TrimSpace(line) != "":
			return i + 1, fmt.Errorf("%s; indent with spaces, not tabs", cause)
		}
	}
	return at, errors.New(cause)
}

var unquotedArray = regexp.MustCompile(`^[^#"']*:\s*\[\]\w`)

// IsEmpty reports whether nothing was written for a value.
func IsEmpty(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

// Resolve returns the node that an alias stands for, and any other as it is.
func Resolve(node *yaml.Node) *yaml.Node {
	if node.Alias != nil {
		return node.Alias
	}
	return node
}
