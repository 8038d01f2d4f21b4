package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/path/keys"
)

func newKeygenCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen [FILE]",
		Short: "Make a key for tls://",
		Long: `Make a key for tls://, in alsp.key or the file named.

Copy the file to every computer that takes part, and name it with --key or ALSP_KEY.
Whoever holds it can join, read and steer a run. An existing file is never replaced.`,
		Example: `  alsp keygen site.key
  alsp abe --listen 127.0.0.1:7400 --key site.key`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path := append(args, "alsp.key")[0]
			if err := writeKey(path); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "wrote", path)
			return nil
		},
	}
}

func writeKey(path string) error {
	key, err := keys.Generate()
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already: remove it, or name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(key)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}
