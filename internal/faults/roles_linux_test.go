package faults

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/alsptest"
	"github.com/alsp/alsp/model"
)

// The test binary is also each of the programs that the tests need, by the role in its environment.
const roleVariable = "FAULTS_ROLE"

func TestMain(m *testing.M) {
	role, isChild := os.LookupEnv(roleVariable)
	if !isChild {
		_ = flag.Set("test.parallel", "8") // these tests mostly wait
		alsptest.Main(m)
		return
	}
	roles := map[string]func(context.Context, []string) error{"nats": serveNATS, "step": step, "source": source, "sink": sink}
	if err := roles[role](context.Background(), os.Args[1:]); err != nil {
		fmt.Println("failed:", err)
		os.Exit(1)
	}
}

// serveNATS takes the arguments of the nats-server program.
func serveNATS(_ context.Context, args []string) error {
	options, err := server.ConfigureOptions(flag.NewFlagSet("nats", flag.ExitOnError), args, nil, nil, nil)
	if err != nil {
		return err
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.Start()
	for !s.ReadyForConnections(time.Second) || s.NumRoutes() < 2*(server.DEFAULT_ROUTE_POOL_SIZE+1) {
		time.Sleep(5 * time.Millisecond)
	}
	fmt.Println("listening on", s.ClientURL())
	s.WaitForShutdown()
	return nil
}

var world = model.MustParse(`
name: faults
objects:
  Thing: {step: int64}
interactions:
  Load: {number: int64, filling: bytes}
`)

func join(ctx context.Context, config alsp.Config, declare func(*alsp.Simulation) error) (*alsp.Simulation, error) {
	config.Model, config.Lookahead = world, alsp.Second
	sim, err := alsp.Join(ctx, config)
	if err != nil {
		return nil, err
	}
	if err = declare(sim); err == nil {
		_, err = sim.Start(ctx)
	}
	if err != nil {
		_ = sim.Close()
	}
	return sim, err
}

// walk keeps one object up to date for some steps of a second, and resigns.
func walk(ctx context.Context, config alsp.Config, steps int, h alsp.Handler, each func(step int)) (digest uint64, err error) {
	sim, err := join(ctx, config, func(sim *alsp.Simulation) error { return errors.Join(sim.Publish("Thing"), sim.Subscribe("Thing")) })
	if err != nil {
		return 0, err
	}
	defer sim.Close()
	thing, err := sim.Register(1, "Thing")
	for i := 0; i < steps && err == nil; i++ {
		if err = sim.Update(thing, sim.Earliest(), alsp.Int("step", int64(i))); err == nil {
			_, err = sim.Advance(ctx, sim.Now()+alsp.Second, h)
			each(i)
		}
	}
	if err != nil {
		return 0, err
	}
	return sim.Digest(), sim.Resign(ctx)
}

// step walks slowly, for as many steps as its argument says or for ever, and tells what it sees.
func step(ctx context.Context, args []string) error {
	steps, _ := strconv.Atoi(append(args, "1000000000")[0])
	tell := func(e *alsp.Event) {
		if e.Type == alsp.Create || e.Type == alsp.Lost {
			fmt.Println(e.Type, e.From)
		}
	}
	digest, err := walk(ctx, alsp.Config{}, steps, tell, func(i int) {
		if time.Sleep(20 * time.Millisecond); i%5 == 0 {
			fmt.Println("stepping")
		}
		if i%100 == 0 {
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			fmt.Println("heap", memory.HeapAlloc)
		}
	})
	if err == nil {
		fmt.Printf("digest %016x\n", digest)
	}
	return err
}

const (
	loadSize  = 32 << 10
	loadCount = 4096
)

// source sends its load as fast as it may, once its input ends.
func source(ctx context.Context, _ []string) error {
	sim, err := join(ctx, alsp.Config{}, func(sim *alsp.Simulation) error { return sim.PublishInteraction("Load") })
	if err != nil {
		return err
	}
	fmt.Println("started")
	_, _ = io.Copy(io.Discard, os.Stdin)
	filling := make([]byte, loadSize)
	for i := range int64(loadCount) {
		if err := sim.Interact("Load", alsp.Untimed, alsp.Int("number", i), alsp.Bytes("filling", filling)); err != nil {
			return err
		}
	}
	fmt.Println("sent all")
	for err == nil {
		err = sim.Poll(ctx, time.Hour, nil)
	}
	return err
}

// sink checks the load. With an argument it is an observer.
func sink(ctx context.Context, args []string) error {
	sim, err := join(ctx, alsp.Config{Observer: len(args) > 0}, func(sim *alsp.Simulation) error { return sim.SubscribeInteraction("Load") })
	if err != nil {
		return err
	}
	fmt.Println("started")
	var next int64
	for err == nil {
		err = sim.Poll(ctx, time.Hour, func(e *alsp.Event) {
			if number, ok := e.Int("number"); ok && number != next {
				fmt.Println("failed: got", number, "in place of", next)
				os.Exit(1)
			} else if ok {
				if next++; next == loadCount {
					fmt.Println("got all")
				}
			}
		})
	}
	return err
}
