package alsp

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
)

// Report is how a simulation ended. If ALSP_REPORT names a folder, a simulation leaves one there when it resigns or
// closes, as JSON in a file named after it. That is how "alsp run" learns the results of programs in any language.
type Report struct {
	Name     string `json:"name"`
	Time     Time   `json:"time"`
	Sent     uint64 `json:"sent"`
	Received uint64 `json:"received"`
	Digest   string `json:"digest"`
	Resigned bool   `json:"resigned"`
	// Lost names the members whose loss the simulation saw.
	Lost []string `json:"lost,omitempty"`
}

func (s *Simulation) writeReport() error {
	dir := os.Getenv("ALSP_REPORT")
	if dir == "" {
		return nil
	}
	r := Report{Name: s.config.Name, Time: s.core.Now(), Digest: fmt.Sprintf("%016x", s.core.Digest()), Lost: s.core.Lost()}
	r.Sent, r.Received = s.core.Counts()
	r.Resigned = s.core.Resigned() && s.core.Err() == nil
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, url.PathEscape(r.Name)+".json"), text, 0o600)
}
