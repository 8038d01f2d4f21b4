package javatest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/hla"
	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/model"
)

// sampleFile finds a file of the client's checkout from the jars on its class path.
func sampleFile(t *testing.T, name string) string {
	for _, entry := range filepath.SplitList(client) {
		path := filepath.Join(filepath.Dir(entry), "..", name)
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	t.Skipf("this test needs %s beside the client's lib folder", name)
	return ""
}

func TestTheChatSamplesTalkToAGoFederate(t *testing.T) {
	inEachEdition(t, func(t *testing.T, e edition) {
		for _, linkName := range []string{"ALSP link", "HLA link"} {
			t.Run(linkName, func(t *testing.T) {
				relay, err := abe.Start(abe.Options{Listen: "127.0.0.1:0"})
				must(t, err)
				t.Cleanup(func() { _ = relay.Close() })
				if server := serve(t, relay.URL()); linkName == "HLA link" {
					chat(t, e, server, hla.Dial, "hla://"+server)
				} else {
					chat(t, e, server, federate.DialALSP, relay.URL())
				}
			})
		}
	})
}

func chat(t *testing.T, e edition, server string, dial federate.Dial, address string) {
	fom := sampleFile(t, e.chatFOM)
	cmd := java(t, []string{fom}, e.chat, server)
	keyboard, err := cmd.StdinPipe()
	must(t, err)
	output, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = os.Stderr
	must(t, cmd.Start())
	screen := bufio.NewScanner(output)
	shows := func(text string) {
		for !strings.Contains(screen.Text(), text) {
			if !screen.Scan() {
				t.Fatalf("Chat has not shown %q", text)
			}
		}
	}
	fmt.Fprintln(keyboard, "duke")
	shows("Type messages")

	g := joinChat(t, dial, address, fom)
	g.hears("create", "Name", "duke")
	must(t, g.Register(1, "Participant", nil))
	must(t, g.Update(alsp.ObjectID{Origin: "gopher", Number: 1}, alsp.Untimed, []federate.Value{g.text("Name", "gopher")}))
	must(t, g.Interact("Communication", alsp.Untimed, []federate.Value{g.text("Sender", "gopher"), g.text("Message", "hej på dig")}))
	shows("[gopher has joined]")
	shows("gopher: hej p")
	fmt.Fprintln(keyboard, "hello to you")
	g.hears("interaction", "Message", "hello to you")
	must(t, errors.Join(g.Resign(t.Context(), nil), g.Close()))
	shows("[gopher has left]")
	fmt.Fprintln(keyboard, ".")
	must(t, cmd.Wait())
}

// gopher is the Go side of a chat.
type gopher struct {
	federate.Link
	t     *testing.T
	model *model.Model
}

func joinChat(t *testing.T, dial federate.Dial, address, fom string) *gopher {
	m, err := model.Load(fom)
	must(t, err)
	link, err := dial(t.Context(), alsp.Config{Name: "gopher", Observer: true, Model: m, Confederation: "ChatRoom", Connect: []string{address}})
	must(t, err)
	for _, d := range []federate.Declaration{{Class: "Participant", Create: []string{"Name"}}, {Class: "Communication", Interaction: true}} {
		must(t, errors.Join(link.Publish(d), link.Subscribe(d)))
	}
	_, err = link.Start(t.Context())
	must(t, err)
	return &gopher{link, t, m}
}

func (g *gopher) text(name, text string) federate.Value {
	typ, err := g.model.Type("HLAunicodeString")
	must(g.t, err)
	data, err := typ.AppendString(nil, text)
	must(g.t, err)
	return federate.Value{Name: name, Data: data}
}

// hears waits for a dispatch. The two links wait for one in different words.
func (g *gopher) hears(kind, name, want string) {
	ctx, cancel := context.WithTimeout(g.t.Context(), time.Duration(*patience)*time.Second)
	defer cancel()
	heard := false
	listen := func(e *alsp.Event) {
		text, _ := e.Text(name)
		heard = heard || e.Type.String() == kind && text == want
	}
	for !heard {
		if link, ok := g.Link.(hlaPoller); ok {
			must(g.t, link.Poll(ctx, listen))
		} else {
			must(g.t, g.Link.(alspPoller).Poll(ctx, time.Second, listen))
		}
	}
}

type hlaPoller interface {
	Poll(context.Context, alsp.Handler) error
}

type alspPoller interface {
	Poll(context.Context, time.Duration, alsp.Handler) error
}
