package launch

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"

	"github.com/alsp/alsp/internal/simtime"
)

// Report is how a simulation ended. It is left as JSON in the folder that ALSP_REPORT names.
type Report struct {
	Name     string       `json:"name"`
	Time     simtime.Time `json:"time"`
	Sent     uint64       `json:"sent"`
	Received uint64       `json:"received"`
	Digest   string       `json:"digest"`
	Resigned bool         `json:"resigned"`
	// Lost names the members whose loss the simulation saw.
	Lost []string `json:"lost,omitempty"`
}

// ReportFile returns where in a folder a member leaves its report.
func ReportFile(dir, member string) string { return filepath.Join(dir, url.PathEscape(member)+".json") }

// Write leaves the report, if whoever launched this program has asked for one.
func (r Report) Write() error {
	dir := os.Getenv("ALSP_REPORT")
	if dir == "" {
		return nil
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(ReportFile(dir, r.Name), text, 0o600)
}

// ReadReport reads a ReportFile.
func ReadReport(file string) (*Report, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	r := new(Report)
	if err := json.Unmarshal(text, r); err != nil {
		return nil, err
	}
	return r, nil
}
