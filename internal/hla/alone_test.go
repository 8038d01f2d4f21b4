package hla

import "testing"

func TestAFederateAloneHasNoBoundAndIsGrantedWhateverItAsks(t *testing.T) {
	only := newWorld(t).join("only").regulate(1).constrain()
	for _, query := range []string{"queryGALT", "queryLITS"} {
		if result[interface{ GetLogicalTimeIsValid() bool }](only, query).GetLogicalTimeIsValid() {
			t.Errorf("%s gives a time", query)
		}
	}
	only.advance(1e6)
}
