package backbone

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/internal/path/link"
)

// IsURL reports whether a URL is of a NATS server.
func IsURL(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "nats://") }

var spaceName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

// address is where a NATS system is, and how to get in.
type address struct {
	servers []string // with their credentials
	shown   []string
	prefix  string
	access  []nats.Option
}

// String lists the servers, without credentials.
func (a address) String() string { return strings.Join(a.shown, " or ") }

func parse(urls []string, security keys.Security) (a address, err error) {
	distant := false
	for i, text := range urls {
		u, err := url.Parse(strings.TrimSpace(text))
		// The URL is not quoted: in one that is malformed, there is no telling which part is a password.
		if err != nil || u.Scheme != "nats" || u.Hostname() == "" || u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
			return a, fmt.Errorf("URL %d of %d is not an address of a NATS server: write nats://[USER:PASSWORD@]HOST[:PORT][/SPACE], "+
				"with %%-escapes for punctuation in the password, and mix it with no other kind", i+1, len(urls))
		}
		space := cmp.Or(strings.Trim(u.Path, "/"), "default")
		if !spaceName.MatchString(space) || i > 0 && a.prefix != "alsp."+space+"." {
			return a, errors.New("the space after a NATS server's address has up to 64 letters, digits, dashes and underscores, and is the same for all")
		}
		a.prefix, a.shown = "alsp."+space+".", append(a.shown, link.Redact(u.String()))
		u.Path, u.RawPath = "", ""
		a.servers, distant = append(a.servers, u.String()), distant || !isLoopback(u.Hostname())
	}
	if a.access, err = credentials(); err != nil {
		return a, err
	}
	dialer := &net.Dialer{Timeout: time.Second}
	if distant && !security.Insecure || os.Getenv("NATS_CA") != "" || os.Getenv("NATS_CERT") != "" {
		a.access = append(a.access, nats.Secure())
	} else {
		dialer.Control = security.AllowPlain // for the servers that the cluster itself tells of
	}
	a.access = append(a.access, nats.SetCustomDialer(dialer))
	return a, nil
}

func isLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "localhost" || ip.IsLoopback()
}

// credentials reads the variables that the nats command does.
func credentials() (options []nats.Option, err error) {
	if user := os.Getenv("NATS_USER"); user != "" {
		options = append(options, nats.UserInfo(user, os.Getenv("NATS_PASSWORD")))
	}
	if token := os.Getenv("NATS_TOKEN"); token != "" {
		options = append(options, nats.Token(token))
	}
	if file := os.Getenv("NATS_CREDS"); file != "" {
		options = append(options, nats.UserCredentials(file))
	}
	if file := os.Getenv("NATS_CA"); file != "" {
		options = append(options, nats.RootCAs(file))
	}
	if file := os.Getenv("NATS_CERT"); file != "" {
		options = append(options, nats.ClientCert(file, cmp.Or(os.Getenv("NATS_KEY"), file)))
	}
	if file := os.Getenv("NATS_NKEY"); file != "" {
		option, err := nats.NkeyOptionFromSeed(file)
		if err != nil {
			return nil, errors.New("NATS_NKEY must name a readable file that holds a user's seed") // its value may be the seed itself
		}
		options = append(options, option)
	}
	var trial nats.Options
	for _, option := range options {
		if err := option(&trial); err != nil {
			return nil, fmt.Errorf("the NATS_ variables cannot be used: %w", err)
		}
	}
	return options, nil
}

// Connect gives each server one chance. From then on the connection is made again whenever it breaks.
// A failure that trying again will not cure is a keys.ErrMismatch.
func (b *Backbone) Connect(ctx context.Context) error {
	type outcome struct {
		nc  *nats.Conn
		err error
	}
	done := make(chan outcome)
	go func() {
		nc, err := nats.Connect(strings.Join(b.servers, ","), b.options()...)
		select {
		case done <- outcome{nc, err}:
		case <-ctx.Done():
			nc.Close()
		}
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case o := <-done:
		if b.nc = o.nc; o.err == nil {
			o.err = b.subscribe()
		}
		if o.err != nil {
			b.nc.Close()
			return fmt.Errorf("no NATS server lets us in at %s: %w", b, explain(o.err))
		}
		return nil
	}
}

func (b *Backbone) options() []nats.Option {
	var seen sync.Map
	warnOnce := func(err error) {
		if _, again := seen.LoadOrStore(strings.Split(err.Error(), `"`)[0], true); !again {
			b.Logger.Warn("trouble with NATS", "cause", err)
		}
	}
	return append([]nats.Option{
		nats.Name(b.prefix + b.Site.label()), nats.NoEcho(), nats.DontRandomize(), nats.IgnoreAuthErrorAbort(),
		nats.MaxReconnects(-1), nats.ReconnectWait(50 * time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 100*time.Millisecond),
		nats.ReconnectBufSize(-1), // what is sent meanwhile belongs to sessions that have broken
		nats.PingInterval(2 * time.Second), nats.MaxPingsOutstanding(2), nats.FlusherTimeout(keys.HandshakeTimeout),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { warnOnce(err) }),
	}, b.access...)
}

func explain(err error) error {
	var failure net.Error
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return fmt.Errorf("%w: the credentials are wrong or missing (%w)", keys.ErrMismatch, err)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("%w: it offers no TLS, which NATS_CA and NATS_CERT ask for, as does an address other than loopback without --insecure", keys.ErrMismatch)
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fmt.Errorf("%w: name its authority's certificate with NATS_CA: %w", keys.ErrMismatch, err)
	case errors.Is(err, nats.ErrNoInfoReceived):
		return fmt.Errorf("%w: the other end is not a NATS server", keys.ErrMismatch)
	case errors.As(err, &failure) && failure.Timeout():
		return fmt.Errorf("no greeting in time: %w", err)
	}
	return err
}
