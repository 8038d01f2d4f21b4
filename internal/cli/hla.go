package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/hla"
	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/saves"
)

type hlaFlags struct {
	options             hla.Options
	listen              []string
	certificate, secret string
}

func newHLACommand() *cobra.Command {
	var f hlaFlags
	cmd := &cobra.Command{
		Use:   "hla",
		Short: "Serve HLA 4 and HLA Evolved federates",
		Long: `Serve HLA 4 and HLA Evolved federates over the Federate Protocol.

A federation is the confederation of the same name, so federates share objects and time with
native simulations, and with the federates of any other server that has the same --connect.`,
		Example: `  alsp hla
  alsp hla --listen 127.0.0.1:15164,ws://127.0.0.1:8080 --connect tcp://127.0.0.1:7400
  ALSP_PASSWORD=... alsp hla --listen tls://0.0.0.0:15165 --tls-cert rti.crt --tls-key rti.key`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.serve(cmd) },
	}
	addMetricsFlags(cmd)
	flags, network := cmd.Flags(), &f.options.Network
	flags.StringSliceVar(&f.listen, "listen", []string{"127.0.0.1:15164"}, "`[SCHEME://]HOST[:PORT]` to listen on, by tcp, tls, ws or wss; port 0 picks a free one")
	flags.StringSliceVar(&network.URLs, "connect", nil, "where the other members are: mailbox: (the default), tcp://, tls:// or nats:// `URL`s")
	flags.StringVar(&network.Key, "key", "", "key `file` from alsp keygen, for --connect tls://, and without --tls-cert for federates too")
	flags.StringVar(&f.certificate, "tls-cert", "", "PEM `file` with the certificate to show federates")
	flags.StringVar(&f.secret, "tls-key", "", "PEM `file` with that certificate's private key")
	flags.StringVar(&f.options.Password, "password", "", "the `text` that federates must give to connect; better set ALSP_PASSWORD")
	flags.BoolVar(&network.Insecure, "insecure", false, "allow plain text, or anyone to connect, beyond this computer")
	flags.StringVar(&f.options.Saves, "saves", saves.DefaultDir, "the `folder` for federation saves")
	flags.DurationVar(&f.options.Sessions.ResumeWindow, "resume-window", 10*time.Minute, "how long a federation waits for a federate whose connection has broken")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (f *hlaFlags) serve(cmd *cobra.Command) (err error) {
	if window := f.options.Sessions.ResumeWindow; window <= 0 {
		return fmt.Errorf("--resume-window must be more than 0, not %v", window)
	}
	if f.options.TLS, err = f.tlsConfig(); err != nil {
		return err
	}
	addresses := make([]fedpro.Address, len(f.listen))
	for i, text := range f.listen {
		if addresses[i], err = fedpro.ParseAddress(text); err != nil {
			return err
		}
		if err = f.mayListen(cmd.Context(), addresses[i]); err != nil {
			return fmt.Errorf("--listen %s: %w", text, err)
		}
	}
	server := hla.NewServer(f.options)
	defer server.Close()
	for _, address := range addresses {
		if address, err = server.Listen(address); err != nil {
			return err
		}
		fmt.Fprintln(cmd.OutOrStdout(), "listening on", address)
	}
	<-cmd.Context().Done()
	return nil
}

func (f *hlaFlags) tlsConfig() (*tls.Config, error) {
	switch {
	case f.certificate != "":
		certificate, err := tls.LoadX509KeyPair(f.certificate, f.secret)
		return &tls.Config{Certificates: []tls.Certificate{certificate}}, err
	case f.options.Network.Key != "":
		return keys.Load(f.options.Network.Key)
	}
	return nil, nil
}

// mayListen lets others than this computer connect only if they are encrypted and prove who they are.
func (f *hlaFlags) mayListen(ctx context.Context, address fedpro.Address) error {
	if address.Encrypted() && f.options.TLS == nil {
		return errors.New("TLS needs --key, or --tls-cert and --tls-key")
	}
	if f.options.Network.Insecure || address.Encrypted() && (f.certificate == "" || f.options.Password != "") {
		return nil
	}
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", address.Host)
	switch {
	case err == nil && !slices.ContainsFunc(ips, func(ip netip.Addr) bool { return !ip.IsLoopback() }):
		return nil
	case err != nil && address.Host != "":
		return err
	case address.Encrypted():
		return errors.New("anyone who can reach this address could join: set a --password, or say --insecure")
	}
	return errors.New("plain text is for this computer only: listen on tls:// or wss://, or say --insecure")
}
