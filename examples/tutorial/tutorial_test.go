// Package tutorial_test holds docs/tutorial.md to the programs in this folder.
package tutorial_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alsp/alsp/internal/alsptest"
)

func TestMain(m *testing.M) { alsptest.Main(m) }

func read(t *testing.T, patterns ...string) (text string) {
	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			data, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			text += string(data)
		}
	}
	return text
}

func blocks(t *testing.T, languages string) (texts []string) {
	for _, match := range regexp.MustCompile("(?s)```(?:"+languages+")\n(.*?)```").FindAllStringSubmatch(read(t, "../../docs/tutorial.md"), -1) {
		texts = append(texts, match[1])
	}
	if len(texts) == 0 {
		t.Fatal("the tutorial has no blocks of", languages)
	}
	return texts
}

func TestTheListingsAreTheFiles(t *testing.T) {
	ownImport := regexp.MustCompile(`\t".*/harbour"\n`) // the reader's module has another name
	files := ownImport.ReplaceAllString(read(t, "*.yaml", "*/*.yaml", "*/*.go"), "")
	for _, listing := range blocks(t, "go|yaml") {
		if !strings.Contains(files, ownImport.ReplaceAllString(listing, "")) {
			t.Errorf("no file has:\n%s", listing)
		}
	}
}

func TestTheCommandsPrintWhatIsShown(t *testing.T) {
	saves, previous := t.TempDir(), ""
	t.Setenv("ALSP_CONNECT", "memory:") // for the ferry on its own
	for _, block := range blocks(t, "console") {
		command, shown, _ := strings.Cut(block, "\n")
		words := strings.Fields(command)[1:]
		cmd := exec.Command(words[0], words[1:]...)
		if words[0] == "alsp" {
			cmd = alsptest.Command(t, append(words[1:], "--saves", saves)...)
		}
		output, err := cmd.CombinedOutput()
		for line := range strings.Lines(shown) {
			if err != nil || !strings.Contains(string(output), line) {
				t.Fatalf("%s: %v, want %q in:\n%s", command, err, line, output)
			}
		}
		if strings.Contains(command, "--restore") && alsptest.Digest(t, string(output)) != alsptest.Digest(t, previous) {
			t.Errorf("restored:\n%s\nundisturbed:\n%s", output, previous)
		}
		previous = string(output)
	}
}
