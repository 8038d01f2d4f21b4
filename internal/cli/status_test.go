package cli

import (
	"bytes"
	"regexp"
	"strings"
	"testing"

	"github.com/alsp/alsp"
)

func TestTheTableHasARowForAHolderThatIsOutOfReach(t *testing.T) {
	var page bytes.Buffer
	look{Status: alsp.Status{Members: []alsp.MemberStatus{{Name: "ann"}}, Holders: []string{"ann", "bob"}}}.table(&page, look{})
	if !regexp.MustCompile(`\nbob +- +- +out of reach `).Match(page.Bytes()) || strings.Count(page.String(), "ann") != 1 {
		t.Errorf("the table is\n%s", &page)
	}
}
