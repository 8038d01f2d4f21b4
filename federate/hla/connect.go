package hla

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/path/keys"
)

var transports = map[string]string{"hla": "tcp", "hla+tls": "tls", "hla+ws": "ws", "hla+wss": "wss"}

// connect opens a session at the first of the addresses that answers.
func connect(ctx context.Context, config alsp.Config) (*fedpro.Client, error) {
	insecure, err := strconv.ParseBool(cmp.Or(os.Getenv("ALSP_INSECURE"), "false"))
	if err != nil {
		return nil, fmt.Errorf("ALSP_INSECURE: %w", err)
	}
	config.Key, config.Insecure = cmp.Or(config.Key, os.Getenv("ALSP_KEY")), config.Insecure || insecure
	failures := []error{errors.New("cannot reach an RTI")}
	for _, url := range config.Connect {
		address, err := parseAddress(url, config.Insecure)
		if err != nil {
			return nil, err
		}
		options := fedpro.Options{Logger: config.Logger}
		if config.Key != "" && address.Encrypted() {
			if options.TLS, err = keys.Load(config.Key); err != nil {
				return nil, err
			}
		}
		client, err := fedpro.Dial(ctx, address, options)
		if err == nil {
			return client, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// connectRequest presents the password in the environment, if there is one.
func connectRequest() pb.Message {
	password := utf16.Encode([]rune(os.Getenv("ALSP_PASSWORD")))
	settings := &pb.RtiConfiguration{AdditionalSettings: fedpro.PipelinedSetting}
	if len(password) == 0 {
		return &pb.ConnectWithConfigurationRequest{RtiConfiguration: settings}
	}
	data, _ := binary.Append(binary.BigEndian.AppendUint32(nil, uint32(len(password))), binary.BigEndian, password)
	return &pb.ConnectWithConfigurationAndCredentialsRequest{
		RtiConfiguration: settings, Credentials: &pb.Credentials{Type: "HLAplainTextPassword", Data: data},
	}
}

func parseAddress(url string, insecure bool) (fedpro.Address, error) {
	scheme, rest, found := strings.Cut(url, "://")
	if !found || transports[scheme] == "" {
		return fedpro.Address{}, fmt.Errorf("%q is no address of an RTI: write hla://HOST:PORT, or hla+tls, hla+ws or hla+wss for hla", url)
	}
	address, err := fedpro.ParseAddress(transports[scheme] + "://" + rest)
	if err != nil {
		return address, err
	}
	if ip, _ := netip.ParseAddr(address.Host); !address.Encrypted() && !insecure && !ip.IsLoopback() && address.Host != "localhost" {
		return address, fmt.Errorf("%s is plain text beyond this computer: use hla+tls or hla+wss, or set insecure", url)
	}
	return address, nil
}
