// Package keys decides how every connection that alsp makes or accepts is protected.
//
// A key file is PEM: a private key, its certificate, and the certificates to trust. One from Generate has a single
// certificate, which is also the only one trusted, so those who share the file recognise each other with no authority.
package keys

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// sharedName stands in for the host's name, since a shared key is not tied to a host.
	sharedName  = "alsp"
	maxFileSize = 1 << 20
)

// Generate returns the content of a new key file. It never expires, and works whatever the clocks say.
func Generate() ([]byte, error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: sharedName + " " + rand.Text()[:8]},
		DNSNames:    []string{sharedName},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback}, // for other programs, which check the host's name
		NotBefore:   time.Unix(0, 0), NotAfter: time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	if err != nil {
		return nil, err
	}
	secret, err := x509.MarshalPKCS8PrivateKey(private)
	return append(encode("PRIVATE KEY", secret), encode("CERTIFICATE", certificate)...), err
}

func encode(kind string, der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})
}

// Load reads a key file. The result serves either end of a connection, and demands a certificate of the other.
// Its ServerName is set if the key is a shared one.
func Load(path string) (*tls.Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the key: %w", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("cannot read the key: %w", err)
	}
	config, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s is no key file: %w", path, err)
	}
	return config, nil
}

func parse(text []byte) (*tls.Config, error) {
	if len(text) > maxFileSize {
		return nil, errors.New("it is larger than 1 MiB")
	}
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return nil, err
		}
		certificates = append(certificates, certificate)
	}
	if len(certificates) == 0 || !bytes.Contains(text, []byte("PRIVATE KEY-----")) {
		return nil, errors.New("it needs a private key and a certificate, in PEM, as alsp keygen writes them")
	}
	own, err := identity(certificates, text)
	if err != nil {
		return nil, err
	}
	return configure(own, slices.DeleteFunc(certificates, own.Leaf.Equal)), nil
}

// identity finds the certificate that belongs to the private key, wherever it stands in the file.
func identity(certificates []*x509.Certificate, text []byte) (own tls.Certificate, err error) {
	for _, c := range certificates {
		if own, err = tls.X509KeyPair(encode("CERTIFICATE", c.Raw), text); err == nil {
			own.Leaf = c
			break
		}
	}
	return own, err
}

func configure(own tls.Certificate, authorities []*x509.Certificate) *tls.Config {
	trusted := x509.NewCertPool()
	config := &tls.Config{
		MinVersion: tls.VersionTLS13, RootCAs: trusted, ClientCAs: trusted,
		ClientAuth: tls.RequireAndVerifyClientCert, SessionTicketsDisabled: true,
	}
	for _, authority := range authorities {
		trusted.AddCert(authority)
		if !bytes.Equal(authority.RawIssuer, authority.RawSubject) { // an intermediate, which the other end may lack
			own.Certificate = append(own.Certificate, authority.Raw)
		}
	}
	if len(authorities) == 0 {
		trusted.AddCert(own.Leaf)
		if len(own.Leaf.DNSNames) > 0 {
			config.ServerName = own.Leaf.DNSNames[0]
		}
	}
	config.Certificates = []tls.Certificate{own}
	return config
}
