package launch

import (
	"path/filepath"
	"strings"

	"github.com/alsp/alsp/internal/simtime"
)

// Member is what a launched program is told. The fields that alsp.Config has too mean the same as there.
type Member struct {
	// Binary is the alsp executable, for clients that start an ACM of their own.
	Binary string
	// Reports is the folder for the Report.
	Reports string

	Name, Confederation     string
	Models, Connect, Expect []string
	Key                     string
	Insecure                bool
	OnLoss                  string
	Saves, Restore          string
	SaveEvery               simtime.Time
}

// Variables returns the settings that are not empty, each as NAME=VALUE.
func (m Member) Variables() (variables []string) {
	set := func(name, value string) {
		if value != "" {
			variables = append(variables, name+"="+value)
		}
	}
	set("ALSP_BIN", m.Binary)
	set("ALSP_REPORT", m.Reports)
	set("ALSP_NAME", m.Name)
	set("ALSP_CONFEDERATION", m.Confederation)
	set("ALSP_MODEL", strings.Join(m.Models, string(filepath.ListSeparator)))
	set("ALSP_CONNECT", strings.Join(m.Connect, ","))
	set("ALSP_EXPECT", strings.Join(m.Expect, ","))
	set("ALSP_ON_LOSS", m.OnLoss)
	set("ALSP_SAVES", m.Saves)
	set("ALSP_RESTORE", m.Restore)
	if m.SaveEvery > 0 {
		set("ALSP_SAVE_EVERY", m.SaveEvery.String())
	}
	if m.Key != "" {
		key, _ := filepath.Abs(m.Key) // the member may run in another folder
		set("ALSP_KEY", key)
	}
	if m.Insecure {
		set("ALSP_INSECURE", "true")
	}
	return variables
}
