package federate_test

import (
	"testing"

	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/linktest"
)

func TestTheALSPLinkConforms(t *testing.T) { linktest.Run(t, federate.DialALSP, "memory:") }
