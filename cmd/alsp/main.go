// Command alsp runs, relays, inspects and measures confederations of simulations.
package main

import (
	"os"

	"github.com/alsp/alsp/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
