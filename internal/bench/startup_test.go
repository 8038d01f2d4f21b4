package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/fedpro"
	rti "github.com/alsp/alsp/internal/hla"
	"github.com/alsp/alsp/model"
)

// BenchmarkStartUp times one member from the text of its model until it has joined, started and resigned.
func BenchmarkStartUp(b *testing.B) {
	server := rti.NewServer(rti.Options{Network: connect.Options{URLs: []string{"mailbox:"}}, Saves: b.TempDir()})
	defer server.Close()
	address, err := server.Listen(fedpro.Address{Scheme: "tcp", Host: "127.0.0.1", Port: "0"})
	if err != nil {
		b.Fatal(err)
	}
	for _, face := range []struct {
		name, address string
		visit         func(context.Context, alsp.Config) error
	}{{"go", "mailbox:", visitByGo}, {"federate", "mailbox:", visitAsFederate}, {"hla", "hla://" + address.HostPort(), visitAsFederate}} {
		for _, classes := range []int{30, 300, 3000} {
			b.Run(fmt.Sprint(face.name, "/", classes), func(b *testing.B) {
				objects := largeModel(classes)
				for b.Loop() {
					name := "m" + rand.Text() // so that the HLA server has not read it before
					m, err := model.Parse("model.yaml", fmt.Appendf(nil, "name: %s\n%s", name, objects))
					if err == nil {
						err = face.visit(b.Context(), alsp.Config{Name: "a", Model: m, Lookahead: second, Confederation: name, Connect: []string{face.address}})
					}
					if err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func visitByGo(ctx context.Context, config alsp.Config) error {
	sim, err := alsp.Join(ctx, config)
	if err != nil {
		return err
	}
	if _, err = sim.Start(ctx); err == nil {
		err = sim.Resign(ctx)
	}
	return errors.Join(err, sim.Close())
}

func visitAsFederate(ctx context.Context, config alsp.Config) error {
	f, err := federate.New(federate.Config{Config: config})
	if err != nil {
		return err
	}
	f.OnStart(f.Stop)
	return f.Run(ctx)
}

// largeModel has classes of ten attributes, in families of ten.
func largeModel(classes int) []byte {
	text := []byte("objects:\n")
	for i := range classes {
		name, fields := fmt.Sprint("C", i/10), make([]string, 10)
		if i%10 > 0 {
			name += fmt.Sprint(".S", i)
		}
		for k := range fields {
			fields[k] = fmt.Sprintf("a%d_%d: %s", i, k, []string{"float64", "string", "int32"}[k%3])
		}
		text = fmt.Appendf(text, "  %s: {%s}\n", name, strings.Join(fields, ", "))
	}
	return text
}
