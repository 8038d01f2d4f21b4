package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func manual(t *testing.T) map[string]string {
	files, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, file := range append(files, "../../README.md", "../../CHANGELOG.md") {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.Clean(file)] = string(text)
	}
	return pages
}

func TestTheManualNamesOnlyCommandsAndFlagsThatExist(t *testing.T) {
	invocation := regexp.MustCompile("(?m)(?:^|\\$ |`)alsp ([a-z]+(?: [^`#\n]*|\\b))")
	fenced, flag := regexp.MustCompile("(?s)```(?:sh|console)\n.*?```|`alsp [^`\n]*`"), regexp.MustCompile(`[ \[]--([a-z-]+)`)
	root, named := newRootCommand(), 0
	root.InitDefaultCompletionCmd()
	for file, text := range manual(t) {
		for _, match := range invocation.FindAllStringSubmatch(strings.Join(fenced.FindAllString(text, -1), "\n"), -1) {
			own, _, _ := strings.Cut(match[1], " -- ")
			cmd, _, err := root.Find(strings.Fields(own))
			if named++; err != nil {
				t.Errorf("%s: %v", file, err)
				continue
			}
			for _, name := range flag.FindAllStringSubmatch(own, -1) {
				if cmd.Flag(name[1]) == nil {
					t.Errorf("%s: %s has no flag --%s", file, cmd.CommandPath(), name[1])
				}
			}
		}
	}
	if named < len(root.Commands()) {
		t.Errorf("only %d commands were found in the manual", named)
	}
}

func TestTheManualListsEveryCommand(t *testing.T) {
	page := manual(t)[filepath.Clean("../../docs/commands.md")]
	for _, cmd := range newRootCommand().Commands() {
		if !strings.Contains(page, "`"+cmd.Name()+"`") {
			t.Errorf("%s is missing", cmd.Name())
		}
	}
}

func anchors(page string) (all []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(heading[1], "")), " ", "-"))
	}
	return all
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, code := manual(t), regexp.MustCompile("(?s)```.*?```|``.*?``|`[^`\n]*`")
	for file, text := range pages {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(code.ReplaceAllString(text, ""), -1) {
			target := filepath.Join(filepath.Dir(file), link[1])
			if link[1] == "" {
				target = file
			}
			if _, err := os.Stat(target); err != nil || link[2] != "" && !slices.Contains(anchors(pages[target]), link[2]) {
				t.Errorf("%s: nothing is at %s", file, link[0][1:])
			}
		}
	}
}
