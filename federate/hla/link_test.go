package hla_test

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/examples/joint"
	"github.com/alsp/alsp/examples/joint/theatre"
	"github.com/alsp/alsp/federate"
	"github.com/alsp/alsp/federate/hla"
	"github.com/alsp/alsp/federate/linktest"
	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/fedpro"
	rti "github.com/alsp/alsp/internal/hla"
	"github.com/alsp/alsp/internal/path/keys"
	"github.com/alsp/alsp/model"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts our server, and returns its HOST:PORT.
func serve(t *testing.T, scheme, key string) string { return serveSaves(t, scheme, key, t.TempDir()) }

func serveSaves(t *testing.T, scheme, key, saves string) string {
	return serveOn(t, "memory:"+rand.Text(), scheme, key, saves)
}

func serveOn(t *testing.T, network, scheme, key, saves string) string {
	options := rti.Options{Network: connect.Options{URLs: []string{network}}, Saves: saves}
	if key != "" {
		var err error
		options.TLS, err = keys.Load(key)
		must(t, err)
	}
	server := rti.NewServer(options)
	t.Cleanup(server.Close)
	address, err := server.Listen(fedpro.Address{Scheme: scheme, Host: "127.0.0.1", Port: "0"})
	must(t, err)
	return address.HostPort()
}

func TestConformance(t *testing.T) { linktest.Run(t, hla.Dial, "hla://"+serve(t, "tcp", "")) }

var signals = model.MustParse("name: signals\ninteractions:\n  Signal: {code: bytes}")

func TestEveryTransport(t *testing.T) {
	content, err := keys.Generate()
	must(t, err)
	key := filepath.Join(t.TempDir(), "key")
	must(t, os.WriteFile(key, content, 0o600))
	for _, scheme := range []string{"tls", "ws", "wss"} {
		address := "hla+" + scheme + "://" + serve(t, scheme, key)
		config := alsp.Config{Name: "a", Model: signals, Confederation: scheme, Connect: []string{address}, Key: key}
		if scheme == "wss" {
			config.Key = ""
			t.Setenv("ALSP_KEY", key)
		}
		link, err := hla.Dial(t.Context(), config)
		must(t, err)
		_, err = link.Start(t.Context())
		must(t, errors.Join(err, link.Resign(t.Context(), nil), link.Close()))
	}
}

func TestBadAddressesAreRefusedBeforeConnecting(t *testing.T) {
	for address, want := range map[string]string{
		"hla:localhost":           "write hla://HOST:PORT",
		"hla+udp://127.0.0.1:1":   "write hla://HOST:PORT",
		"hla://rti.invalid:15164": "plain text beyond this computer",
	} {
		if _, err := hla.ParseAddress(address, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", address, err, want)
		}
	}
}

func TestATakenNameIsRefused(t *testing.T) {
	config := alsp.Config{Name: "a", Model: signals, Confederation: "names", Connect: []string{"hla://" + serve(t, "tcp", "")}}
	first, err := hla.Dial(t.Context(), config)
	must(t, err)
	defer first.Close()
	if _, err := hla.Dial(t.Context(), config); !errors.Is(err, alsp.ErrDuplicate) {
		t.Errorf("got %v", err)
	}
}

func TestPeriodicSavesAreRefused(t *testing.T) {
	t.Setenv("ALSP_SAVE_EVERY", "60")
	config := alsp.Config{Name: "a", Model: signals, Confederation: "saves", Connect: []string{"hla://" + serve(t, "tcp", "")}}
	if _, err := hla.Dial(t.Context(), config); !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "ALSP_SAVE_EVERY") {
		t.Errorf("got %v", err)
	}
}

// finalStates runs the joint example, and returns each member's whole model.
func finalStates(t *testing.T, address string, prepare ...func(*federate.Federate)) map[string]string {
	names := []string{"ground", "air", "naval", "logistics", "sensor"}
	group, ctx := errgroup.WithContext(t.Context())
	models := map[string]any{}
	for _, name := range names {
		var f *federate.Federate
		var err error
		f, models[name], err = joint.New(name)
		must(t, err)
		f.Config().Connect, f.Config().Expect = []string{address}, names
		for _, change := range prepare {
			change(f)
		}
		group.Go(func() error { return f.Run(ctx) })
	}
	must(t, group.Wait())
	// Its tracks are in order of appearance, and over HLA a unit may be handed back a step sooner.
	slices.SortFunc(models["naval"].(*theatre.Naval).Ashore, func(a, b *theatre.Track) int { return cmp.Compare(a.Number, b.Number) })
	states := map[string]string{}
	for name, m := range models {
		state, err := json.MarshalIndent(m, "", " ")
		must(t, err)
		states[name] = strings.ReplaceAll(string(state), "[]", "null") // a save does not tell them apart
	}
	return states
}

func TestTheJointExampleEndsAsOverTheALSPLink(t *testing.T) {
	compare(t, finalStates(t, "memory:native"), finalStates(t, "hla://"+serve(t, "tcp", "")))
}

func compare(t *testing.T, want, got map[string]string) {
	t.Helper()
	for name := range want {
		wantLines, gotLines := strings.Split(want[name], "\n"), strings.Split(got[name], "\n")
		if len(wantLines) < 10 {
			t.Errorf("%s has hardly any state: %s", name, want[name])
		}
		for i := range wantLines {
			if i >= len(gotLines) || gotLines[i] != wantLines[i] {
				t.Errorf("%s differs in line %d, the last of:\n%s\nwant %s", name, i+1, strings.Join(gotLines[max(0, i-8):min(i+1, len(gotLines))], "\n"), wantLines[i])
				break
			}
		}
	}
}
