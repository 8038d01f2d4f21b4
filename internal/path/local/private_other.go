//go:build !unix

package local

import (
	"io/fs"
	"os"
)

func root() string { return os.TempDir() }

// On Windows the temporary folder lies in the user's profile, whose access list all that is in it inherits.
func private(fs.FileInfo) bool { return true }
