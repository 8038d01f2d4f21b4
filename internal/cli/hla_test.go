package cli

import (
	"crypto/tls"
	"testing"

	"github.com/alsp/alsp/internal/fedpro"
)

func TestHLAListeningRules(t *testing.T) {
	for _, c := range []struct {
		address, certificate, password string
		secured, insecure, allowed     bool
	}{
		{address: "127.0.0.1:0", allowed: true},
		{address: "ws://[::1]:0", allowed: true},
		{address: "tls://127.0.0.1:0"},
		{address: "0.0.0.0:0"},
		{address: "0.0.0.0:0", password: "sesame"},
		{address: "0.0.0.0:0", secured: true},
		{address: "0.0.0.0:0", insecure: true, allowed: true},
		{address: "tls://0.0.0.0:0", secured: true, allowed: true},
		{address: "tls://127.0.0.1:0", secured: true, certificate: "rti.crt", allowed: true},
		{address: "wss://0.0.0.0:0", secured: true, certificate: "rti.crt"},
		{address: "wss://0.0.0.0:0", secured: true, certificate: "rti.crt", password: "sesame", allowed: true},
	} {
		f := hlaFlags{certificate: c.certificate}
		if f.options.Password, f.options.Network.Insecure = c.password, c.insecure; c.secured {
			f.options.TLS = new(tls.Config)
		}
		address, err := fedpro.ParseAddress(c.address)
		if err != nil {
			t.Fatal(err)
		}
		if err = f.mayListen(t.Context(), address); (err == nil) != c.allowed {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
