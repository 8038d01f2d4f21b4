package alsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/alsp/alsp/internal/connect"
	"github.com/alsp/alsp/internal/launch"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/saves"
	"github.com/alsp/alsp/internal/settings"
	"github.com/alsp/alsp/internal/simtime"
	"github.com/alsp/alsp/internal/stream"
	"github.com/alsp/alsp/model"
)

// Config says who joins which confederation, and how. A field that is left empty is taken from the environment
// variable named with it, which is how "alsp run" sets up the programs that it launches.
type Config struct {
	// Name is unique in the confederation, and orders events that have the same time. ALSP_NAME.
	Name string
	// Lookahead is a promise: no event will be stamped earlier than the current time plus this.
	// The more it is, the more the members run side by side.
	Lookahead Time
	// Observer joins without holding anyone's time back. It gets events in order, and sends only dispatches.
	Observer bool
	// Model holds the classes and kinds. ALSP_MODEL lists files as PATH lists folders.
	Model *model.Model

	// Connect lists alternative URLs: "mailbox:" for this computer (the default), "memory:" for this process,
	// or tcp://, tls:// and nats:// addresses. ALSP_CONNECT, with commas.
	Connect []string
	// Confederation is the model's name by default. ALSP_CONFEDERATION.
	Confederation string
	// Expect names the members that must all have called Start before any of them starts. ALSP_EXPECT, with commas.
	Expect []string
	// Key is the file from "alsp keygen" that secures connections. ALSP_KEY.
	Key string
	// Insecure allows plain text beyond this computer. ALSP_INSECURE.
	Insecure bool

	// OnLoss says what the loss of a member means. ALSP_ON_LOSS.
	OnLoss LossPolicy
	// LossTimeout declares a member lost that has been silent for so long. By default, silence is waited for.
	// ALSP_LOSS_TIMEOUT, such as "30s".
	LossTimeout time.Duration

	// State lets the simulation take part in saves. A member without it makes them fail.
	State State
	// Saves is the folder of saves, "saves" by default. ALSP_SAVES.
	Saves string
	// Restore is the label of a save to resume from. ALSP_RESTORE.
	Restore string
	// SaveEvery asks for a save whenever this much simulation time has passed. ALSP_SAVE_EVERY, such as "90" or "2h".
	SaveEvery Time

	// Pace limits the confederation to so many simulated seconds a second, until [Inspector.Pace] says otherwise.
	// By default it runs as fast as it can. ALSP_PACE.
	Pace float64

	// Logger hears whom a long wait is waiting for. It is slog.Default() by default.
	Logger *slog.Logger
}

// LossPolicy says what happens when a member dies or is evicted.
type LossPolicy string

// The policies. In each, the survivors hear of the loss and the lost member's locks come free.
const (
	// Continue, the default, goes on. If this member is the one lost, its objects are deleted.
	Continue LossPolicy = "continue"
	// KeepObjects goes on. If this member is the one lost, its objects stay, unlocked.
	KeepObjects LossPolicy = "keep"
	// Halt makes every call fail with [ErrLost].
	Halt LossPolicy = "halt"
)

// fromEnv fills an empty field.
func fromEnv[T comparable](field *T, name string, parse func(string) (T, error)) (err error) {
	var zero T
	if text := os.Getenv(name); *field == zero && text != "" {
		if *field, err = parse(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// listOrEnv returns the items given, less spaces, or if there are none those of a variable.
func listOrEnv(given []string, env string) (list []string) {
	if len(given) == 0 {
		return settings.Split(os.Getenv(env))
	}
	for _, item := range given {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}

// complete fills in from the environment and the defaults.
func (c *Config) complete() error {
	c.Name, c.Key = cmp.Or(c.Name, os.Getenv("ALSP_NAME")), cmp.Or(c.Key, os.Getenv("ALSP_KEY"))
	c.Connect, c.Expect = listOrEnv(c.Connect, "ALSP_CONNECT"), listOrEnv(c.Expect, "ALSP_EXPECT")
	c.OnLoss = cmp.Or(c.OnLoss, LossPolicy(os.Getenv("ALSP_ON_LOSS")), Continue)
	c.Saves, c.Restore = cmp.Or(c.Saves, os.Getenv("ALSP_SAVES"), saves.DefaultDir), cmp.Or(c.Restore, os.Getenv("ALSP_RESTORE"))
	c.Confederation, c.Logger = cmp.Or(c.Confederation, os.Getenv("ALSP_CONFEDERATION")), cmp.Or(c.Logger, slog.Default())
	return errors.Join(
		fromEnv(&c.Insecure, "ALSP_INSECURE", strconv.ParseBool),
		fromEnv(&c.LossTimeout, "ALSP_LOSS_TIMEOUT", time.ParseDuration),
		fromEnv(&c.Pace, "ALSP_PACE", func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }),
		fromEnv(&c.SaveEvery, "ALSP_SAVE_EVERY", simtime.ParseSpan),
		fromEnv(&c.Model, "ALSP_MODEL", func(list string) (*model.Model, error) { return model.Load(filepath.SplitList(list)...) }),
	)
}

const maxNameBytes = 255

func (c *Config) check() error {
	switch {
	case c.Name == "":
		return refusal.New(refusal.Type, "the member has no name: give one, set ALSP_NAME, or start it with alsp run")
	case len(c.Name) > maxNameBytes || !utf8.ValidString(c.Name) || strings.ContainsFunc(c.Name, unicode.IsControl):
		return refusal.New(refusal.Type, "%.300q cannot name a member: give 1 to %d bytes of text with no control characters", c.Name, maxNameBytes)
	case c.Model == nil:
		return refusal.New(refusal.State, "%s has no model: give one, or set ALSP_MODEL", c.Name)
	case c.Lookahead < 0 || c.Lookahead == End:
		return refusal.New(refusal.Type, "the lookahead %v is out of range: give 0 or more seconds", c.Lookahead)
	case c.OnLoss != Continue && c.OnLoss != KeepObjects && c.OnLoss != Halt:
		return refusal.New(refusal.Type, "%q is no loss policy: choose %s, %s or %s", c.OnLoss, Continue, KeepObjects, Halt)
	case c.Restore != "" && c.State == nil && !c.Observer:
		return refusal.New(refusal.State, "%s is to restore %q, but does not take part in saves", c.Name, c.Restore)
	}
	return cmp.Or(checkPace(c.Pace), launch.CheckJoin(c.Name, c.Observer, c.Confederation, c.Connect))
}

func (c *Config) open(ctx context.Context, visitor bool) (*stream.Node, error) {
	if c.Confederation == "" && c.Model != nil {
		c.Confederation = c.Model.Name
	}
	return connect.Open(ctx, connect.Options{URLs: c.Connect, Confederation: c.Confederation, Key: c.Key, Insecure: c.Insecure, Visitor: visitor, Logger: c.Logger})
}
