package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestFlagsFallBackToTheEnvironment(t *testing.T) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	typed, saveEvery := flags.String("typed", "", ""), flags.Int("save-every", 0, "")
	models, expect := flags.StringArray("model", nil, ""), flags.StringSlice("expect", nil, "")
	t.Setenv("ALSP_TYPED", "ignored")
	t.Setenv("ALSP_SAVE_EVERY", "5")
	t.Setenv("ALSP_MODEL", "a,1.yaml"+string(os.PathListSeparator)+"b.xml")
	t.Setenv("ALSP_EXPECT", "air,sea")
	if err := flags.Parse([]string{"--typed", "kept"}); err != nil {
		t.Fatal(err)
	}
	if err := fillFromEnvironment(flags); err != nil {
		t.Fatal(err)
	}
	if *typed != "kept" || *saveEvery != 5 || !slices.Equal(*models, []string{"a,1.yaml", "b.xml"}) || !slices.Equal(*expect, []string{"air", "sea"}) {
		t.Errorf("got %q %d %q %q", *typed, *saveEvery, *models, *expect)
	}

	flags.Int("members", 0, "")
	t.Setenv("ALSP_MEMBERS", "many")
	if err := fillFromEnvironment(flags); err == nil || !strings.Contains(err.Error(), "ALSP_MEMBERS") {
		t.Errorf("got %v, want the variable named", err)
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	for _, cmd := range newRootCommand().Commands() {
		if cmd.Short == "" || cmd.Example == "" && !cmd.HasSubCommands() {
			t.Errorf("%s lacks a summary or an example", cmd.Name())
		}
	}
}
