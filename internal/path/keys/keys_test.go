package keys

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

func file(t *testing.T, parts ...[]byte) string {
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, slices.Concat(parts...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func listen(t *testing.T, key string) (hostPort string) {
	listener, _, err := Security{Key: key, Logger: slog.New(slog.DiscardHandler)}.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "!")
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func call(t *testing.T, hostPort, key string) error {
	dial, err := Security{Key: key}.Dialer("tls", hostPort)
	if err != nil {
		return err
	}
	conn, err := dial(t.Context())
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = io.ReadFull(conn, make([]byte, 1))
	return Explain(err)
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestSharedKeyAdmitsOnlyItsHolders(t *testing.T) {
	key, _ := Generate()
	other, _ := Generate()
	at := listen(t, file(t, key))
	silent, err := net.Dial("tcp", at) // it must delay nobody
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(key)
	for _, saved := range [][]byte{key, utf16, append([]byte("\uFEFF"), bytes.ReplaceAll(key, []byte("\n"), []byte("\r\n"))...)} {
		wantError(t, call(t, at, file(t, saved)), "")
	}
	certificate := key[bytes.Index(key, []byte("-----BEGIN CERT")):]
	wantError(t, call(t, at, file(t, other)), "different key")
	wantError(t, call(t, at, file(t, other, certificate)), "does not accept our key")
	wantError(t, call(t, at, file(t, certificate)), "needs a private key")
	wantError(t, call(t, at, file(t, key, make([]byte, maxFileSize))), "larger than")
	wantError(t, call(t, at, filepath.Join(t.TempDir(), "absent")), "cannot read the key")

	config, _ := Load(file(t, key))
	config.Certificates = nil
	conn, err := tls.Dial("tcp", at, config)
	if err == nil {
		defer conn.Close()
		_, err = conn.Read(make([]byte, 1))
	}
	wantError(t, err, "certificate required")
}

type issued struct {
	template         *x509.Certificate
	key              *ecdsa.PrivateKey
	private, certPEM []byte
}

// issue makes an authority if ip is nil, and a root one if by is nil too.
func issue(t *testing.T, by *issued, ip net.IP, lifetime time.Duration) *issued {
	i := &issued{template: &x509.Certificate{
		Subject: pkix.Name{CommonName: rand.Text()}, NotBefore: time.Now().Add(-48 * time.Hour), NotAfter: time.Now().Add(lifetime),
		IsCA: ip == nil, BasicConstraintsValid: true,
	}}
	if ip != nil {
		i.template.IPAddresses = []net.IP{ip}
	}
	i.key, _ = ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if by == nil {
		by = i
	}
	certificate, err := x509.CreateCertificate(rand.Reader, i.template, by.template, i.key.Public(), by.key)
	if err != nil {
		t.Fatal(err)
	}
	private, _ := x509.MarshalECPrivateKey(i.key)
	i.private, i.certPEM = encode("EC PRIVATE KEY", private), encode("CERTIFICATE", certificate)
	return i
}

func TestOwnCertificates(t *testing.T) {
	here := net.IPv4(127, 0, 0, 1)
	root := issue(t, nil, nil, time.Hour)
	middle := issue(t, root, nil, time.Hour)
	key := func(by *issued, ip net.IP, lifetime time.Duration) string {
		own := issue(t, by, ip, lifetime)
		return file(t, root.certPEM, own.certPEM, by.certPEM, own.private)
	}
	at, good := listen(t, key(middle, here, time.Hour)), key(root, here, time.Hour)
	wantError(t, call(t, at, good), "")
	wantError(t, call(t, at, key(root, here, -time.Hour)), "expired")
	wantError(t, call(t, at, key(issue(t, nil, nil, time.Hour), here, time.Hour)), "does not accept our key")
	wantError(t, call(t, listen(t, key(root, net.IPv4(127, 0, 0, 2), time.Hour)), good), "valid for 127.0.0.2, not 127.0.0.1")
}

func TestPlainTextIsAllowedOnLoopbackOrByConsent(t *testing.T) {
	for address, want := range map[string]string{"127.0.0.1:1": "", "[::1]:1": "", ":1": "--insecure", "0.0.0.0:1": "--insecure", "192.0.2.1:1": "--insecure"} {
		wantError(t, Security{Key: "a key alone changes nothing"}.AllowPlain("tcp", address, nil), want)
		wantError(t, Security{Insecure: true}.AllowPlain("tcp", address, nil), "")
	}
}

func FuzzParse(f *testing.F) {
	key, _ := Generate()
	f.Add(key)
	f.Fuzz(func(t *testing.T, text []byte) {
		if config, err := parse(text); err == nil && (config.ClientAuth != tls.RequireAndVerifyClientCert || config.Certificates[0].PrivateKey == nil) {
			t.Error("a key that proves or checks nothing")
		}
	})
}
