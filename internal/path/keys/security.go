package keys

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"syscall"
	"time"

	"github.com/alsp/alsp/internal/path/socket"
)

// HandshakeTimeout is how long each end waits for the other to introduce itself.
const HandshakeTimeout = 5 * time.Second

// ErrMismatch marks the failures that trying again will not cure.
var ErrMismatch = errors.New("cannot connect")

// keepAlive finds connections whose other computer has vanished. The kernel answers for a process that is only stopped.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 3}

// Security is what --key and --insecure say.
type Security struct {
	// Key is the path of a key file.
	Key string
	// Insecure allows plain text beyond this computer.
	Insecure bool
	// Logger hears of connections that a listener turns away. It is slog.Default() by default.
	Logger *slog.Logger
}

// AllowPlain is a Control function for package net. It sees the address after the name is resolved, and before anything is sent.
func (s Security) AllowPlain(_, address string, _ syscall.RawConn) error {
	if at, err := netip.ParseAddrPort(address); s.Insecure || err == nil && at.Addr().IsLoopback() {
		return nil
	}
	return plainRefused{}
}

type plainRefused struct{}

func (plainRefused) Is(target error) bool { return target == ErrMismatch }

func (plainRefused) Error() string {
	return "an address other than loopback needs tls:// and a --key from alsp keygen, or --insecure for plain text"
}

// config returns nil for plain text.
func (s Security) config(scheme string) (*tls.Config, error) {
	switch {
	case scheme == "tcp":
		return nil, nil
	case scheme != "tls":
		return nil, fmt.Errorf("%q is neither tcp:// nor tls://", scheme+"://")
	case s.Key == "":
		return nil, errors.New("tls:// needs a key: name the file from alsp keygen with --key or ALSP_KEY")
	}
	return Load(s.Key)
}

// Listen listens on HOST:PORT, with TLS if there is a key; tcp:// or tls:// in front says which outright.
// It returns the URL to connect to. Accept yields only connections whose handshake has succeeded.
func (s Security) Listen(address string) (net.Listener, string, error) {
	scheme, hostPort, explicit := strings.Cut(strings.TrimSpace(address), "://")
	if !explicit {
		if hostPort, scheme = scheme, "tcp"; s.Key != "" {
			scheme = "tls"
		}
	}
	if _, _, err := net.SplitHostPort(hostPort); err != nil {
		return nil, "", fmt.Errorf("--listen takes HOST:PORT, such as 127.0.0.1:7400: %w", err)
	}
	config, err := s.config(scheme)
	if err != nil {
		return nil, "", err
	}
	options := net.ListenConfig{KeepAliveConfig: keepAlive}
	if config == nil {
		options.Control = s.AllowPlain
	}
	listener, err := options.Listen(context.Background(), "tcp", hostPort)
	if err != nil {
		return nil, "", err
	}
	if config != nil {
		listener = newGate(listener, config, cmp.Or(s.Logger, slog.Default()))
	}
	return listener, scheme + "://" + listener.Addr().String(), nil
}

// Dialer returns a function that connects to HOST:PORT by the scheme tcp or tls.
// With TLS, the other end's refusal of our key shows only in the first read: pass that error to Explain.
func (s Security) Dialer(scheme, hostPort string) (func(context.Context) (net.Conn, error), error) {
	config, err := s.config(scheme)
	if err != nil {
		return nil, err
	}
	dialer := &net.Dialer{KeepAliveConfig: keepAlive}
	if config == nil {
		dialer.Control = s.AllowPlain
		return func(ctx context.Context) (net.Conn, error) { return dialer.DialContext(ctx, "tcp", hostPort) }, nil
	}
	host, _, _ := net.SplitHostPort(hostPort)
	config.ServerName = cmp.Or(config.ServerName, host)
	return func(ctx context.Context) (net.Conn, error) {
		raw, err := dialer.DialContext(ctx, "tcp", hostPort)
		if err != nil {
			return nil, err
		}
		conn := tls.Client(socket.Underlay(raw), config)
		if err := handshake(ctx, conn); err != nil {
			_ = raw.Close()
			return nil, Explain(err)
		}
		return conn, nil
	}, nil
}

func handshake(ctx context.Context, conn *tls.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, HandshakeTimeout)
	defer cancel()
	return conn.HandshakeContext(ctx)
}

// Explain says what differs between the two ends, if an error of TLS shows it.
func Explain(err error) error {
	var (
		header   tls.RecordHeaderError
		stranger x509.UnknownAuthorityError
		invalid  *tls.CertificateVerificationError
		remote   *net.OpError
	)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("the other end sent no TLS handshake in time: it is stopped, or not alsp")
	case errors.As(err, &header):
		return fmt.Errorf("%w: this end uses tls:// and the other plain text, as on tcp://: it said %q", ErrMismatch, header.RecordHeader[:])
	case errors.As(err, &stranger):
		return fmt.Errorf("%w: the other end has a different key, or a certificate from an authority that is not in ours", ErrMismatch)
	case errors.As(err, &invalid):
		return fmt.Errorf("%w: the other end's certificate does not fit our key: %w", ErrMismatch, invalid.Err)
	case errors.As(err, &remote) && remote.Op == "remote error":
		return fmt.Errorf("%w: the other end does not accept our key (%w)", ErrMismatch, remote.Err)
	}
	return err
}
