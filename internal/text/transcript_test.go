package text_test

import (
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/saves"
	"github.com/alsp/alsp/internal/text"
)

var update = flag.Bool("update", false, "rewrite the lines of the transcripts that differ from what the ACMs say")

// TestTranscripts plays each story of testdata over each path. A story is made of these lines,
// where a stands for one simulation or several (a,b), each with an ACM of its own:
//
//	a> TEXT        a says TEXT, and the story goes on without waiting
//	a< TEXT        the next line that a hears
//	a closes       its input ends
//	a exits HOW    its ACM ends: cleanly, refused or lost; a later line starts another
//	a ends         the same, however it ends
//	operator restore LABEL   the running confederation is sent back to a save
//	a swaps LABEL LABEL      its part of the second save is replaced by that of the first
//	ignore PREFIX  from here on, pass over lines whose place the protocol leaves open
//	a heard PREFIX one of those has come
//	expect A B, restore LABEL, model FILE    flags for the ACMs that start from here on
//
// In TEXT, % is the simulation's name, $ the number of its latest line, and ... matches anything.
// When the story ends, nobody may have more to hear.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatal("no transcripts:", err)
	}
	for _, path := range paths {
		for _, file := range files {
			t.Run(path.name+"/"+strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
				if !*update {
					t.Parallel()
				}
				s := &story{T: t, file: file, config: newConfig(t), urls: path.open(t), cast: map[string]*client{}}
				s.play()
			})
		}
	}
}

type story struct {
	*testing.T
	file    string
	lines   []string
	at      int // index of the line being played
	config  alsp.Config
	urls    []string // that ACMs connect to, in turn
	started int
	cast    map[string]*client
	ignored []string
}

var speech = regexp.MustCompile(`^([\w,]+)([<>]) ?(.*)`)

func (s *story) play() {
	script, err := os.ReadFile(s.file)
	if err != nil {
		s.Fatal(err)
	}
	s.lines = strings.Split(strings.ReplaceAll(string(script), "\r\n", "\n"), "\n")
	for s.at = range s.lines {
		if m := speech.FindStringSubmatch(s.lines[s.at]); m != nil {
			s.speak(m[1], m[2], m[3])
		} else if first, rest, _ := strings.Cut(s.lines[s.at], " "); first != "" && first != "#" {
			s.direct(first, rest)
		}
	}
	for name, c := range s.cast {
		if slices.Contains(c.heard, "resigned") {
			continue
		}
		c.say("probe")
		if got := s.hear(name); !strings.HasPrefix(got, "error "+strconv.Itoa(c.said)+" syntax") {
			s.fail("%s has more to hear: %s", name, got)
		}
	}
	if *update {
		if err := os.WriteFile(s.file, []byte(strings.Join(s.lines, "\n")), 0o644); err != nil {
			s.Fatal(err)
		}
	}
}

func (s *story) fail(format string, args ...any) {
	s.Fatalf("%s:%d: "+format, append([]any{s.file, s.at + 1}, args...)...)
}

func (s *story) client(name string) *client {
	if s.cast[name] == nil {
		config := s.config
		config.Connect = []string{s.urls[s.started%len(s.urls)]}
		s.cast[name] = newClient(s.T, config)
		s.started++
	}
	return s.cast[name]
}

func (s *story) speak(names, direction, words string) {
	var actual []string
	differs := false
	for name := range strings.SplitSeq(names, ",") {
		c := s.client(name)
		want := strings.NewReplacer("%", name, "$", strconv.Itoa(c.said)).Replace(words)
		if direction == ">" {
			c.say(want)
			continue
		}
		got := s.hear(name)
		actual = append(actual, name+"< "+got)
		pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*")
		if !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
			if differs = true; !*update {
				s.fail("%s\n heard %s\n  want %s", name, got, want)
			}
		}
	}
	if differs {
		s.lines[s.at] = strings.Join(actual, "\n")
	}
}

func (s *story) hear(name string) string {
	for {
		got, err := s.cast[name].hear()
		if err != nil {
			s.fail("%s: %v", name, err)
		}
		if !slices.ContainsFunc(s.ignored, func(prefix string) bool { return strings.HasPrefix(got, prefix) }) {
			return got
		}
	}
}

func (s *story) direct(first, rest string) {
	switch first {
	case "expect":
		s.config.Expect = nil
		for _, name := range regexp.MustCompile(`"(\\.|[^"])*"|\S+`).FindAllString(rest, -1) {
			if plain, err := strconv.Unquote(name); err == nil {
				name = plain
			}
			s.config.Expect = append(s.config.Expect, name)
		}
	case "restore":
		s.config.Restore = rest
	case "operator":
		s.restoreInPlace(strings.TrimPrefix(rest, "restore "))
	case "model":
		s.config.Model = loadModel(s.T, rest)
	case "ignore":
		s.ignored = append(s.ignored, rest)
	default:
		for name := range strings.SplitSeq(first, ",") {
			s.act(name, rest)
		}
	}
}

func (s *story) restoreInPlace(label string) {
	config := s.config
	config.Connect = s.urls[:1]
	ctx, cancel := context.WithTimeout(s.Context(), *patience)
	defer cancel()
	operator, err := alsp.Inspect(ctx, config)
	if err == nil {
		defer operator.Close()
		err = operator.Restore(ctx, label)
	}
	if err != nil {
		s.fail("%v", err)
	}
}

var endings = map[string]error{"cleanly": nil, "refused": text.ErrRefused, "lost": text.ErrNoResign}

// swapPart makes members disagree, which no statement can.
func (s *story) swapPart(name, labels string) {
	from, to, _ := strings.Cut(labels, " ")
	source, errSource := saves.ReadManifest(s.config.Saves, from)
	target, errTarget := saves.ReadManifest(s.config.Saves, to)
	part, err := saves.ReadPart(s.config.Saves, source, name)
	if err = errors.Join(errSource, errTarget, err, saves.WritePart(s.config.Saves, target.Info(), name, part)); err != nil {
		s.fail("%v", err)
	}
}

func (s *story) act(name, action string) {
	verb, rest, _ := strings.Cut(action, " ")
	if verb == "swaps" {
		s.swapPart(name, rest)
		return
	}
	switch c := s.client(name); verb {
	case "closes":
		c.input.Close()
	case "heard":
		if !slices.ContainsFunc(c.heard, func(line string) bool { return strings.HasPrefix(line, rest) }) {
			s.fail("%s has not heard %s", name, rest)
		}
	case "exits", "ends":
		if err := c.exit(); errors.Is(err, errSilent) || verb == "exits" && !errors.Is(err, endings[rest]) {
			s.fail("%s: %v", name, err)
		}
		delete(s.cast, name)
	default:
		s.fail("no such action")
	}
}
