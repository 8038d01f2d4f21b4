// Package text serves the text protocol: it turns a simulation's lines into calls of package alsp,
// and what those deliver into lines. Every rule about time, objects and locks lives below it.
//
// Reading, parsing, calling and writing happen in order on one goroutine. Output is held
// until the session has to wait, so a step costs few system calls.
package text

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/refusal"
	"github.com/alsp/alsp/internal/syntax"
)

// ErrNoResign ends a session whose simulation left without resigning. The others see a loss.
var ErrNoResign = errors.New("the input ended without resign")

// ErrRefused ends a session whose simulation resigned, but had statements refused.
var ErrRefused = errors.New("not every statement was accepted")

var errHTTP = errors.New("this is an HTTP request, not a simulation")

type session struct {
	ctx    context.Context
	config alsp.Config
	in     *input
	out    *output
	parser syntax.Parser

	sim       *alsp.Simulation // nil until joined
	notJoined error            // why the latest join failed
	resigned  bool
	refused   int
	first     string // of the refusals, for those who do not read the output

	deliver alsp.Handler
	scratch line
	values  []alsp.Value
}

// Serve serves one simulation until it resigns, its input ends or ctx does. The simulation's join
// statement completes config. The caller should then close r, on which a read may be pending.
func Serve(ctx context.Context, config alsp.Config, r io.Reader, w io.Writer) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &session{ctx: ctx, config: config}
	s.deliver = s.writeEvent
	s.out = newOutput(w, func(err error) { cancel(fmt.Errorf("writing to the simulation: %w", err)) })
	s.in = newInput(r, cmp.Or(config.Logger, slog.Default()), s.flush, func() { cancel(ErrNoResign) })

	ended := make(chan error, 2)
	go func() { ended <- s.run() }()
	context.AfterFunc(ctx, func() {
		if s.in.backlog.stop(context.Cause(ctx)) {
			ended <- context.Cause(ctx)
		}
	})
	err := <-ended
	if s.sim != nil {
		err = cmp.Or(err, s.sim.Close())
	}
	s.out.flush()
	if s.sim == nil && s.notJoined != nil && errors.Is(err, ErrNoResign) {
		return s.notJoined // all else that was refused follows from it
	}
	if s.refused > 0 {
		return fmt.Errorf("%w (%d refused, the first on %s)", cmp.Or(err, ErrRefused), s.refused, s.first)
	}
	return err
}

func (s *session) run() error {
	for !s.resigned {
		statement, err := s.read()
		number := s.in.number
		if err == nil {
			err = s.carryOut(statement)
		} else if refusal.CodeOf(err) == "" {
			return err
		}
		if s.ctx.Err() != nil && !s.resigned {
			return context.Cause(s.ctx)
		}
		switch {
		case errors.Is(err, alsp.ErrRestored):
			s.say(s.begin("started").stamp(s.sim.Now()))
		case err != nil && s.sim != nil && refusal.CodeOf(err) == "":
			// What is not a refusal has ended the membership. A failed join can be tried again.
			s.sayError(number, err)
			return err
		case err != nil:
			s.refuse(number, err)
		}
	}
	return nil
}

// read returns the next statement. An error without a code means that there will be no more.
func (s *session) read() (*syntax.Statement, error) {
	for {
		text, err := s.in.next()
		if errors.Is(err, io.EOF) {
			return nil, ErrNoResign
		}
		if err != nil {
			return nil, err
		}
		statement, err := s.parser.Parse(text)
		// Any web page can make a browser post lines to a port on this computer.
		if err != nil && s.sim == nil && bytes.HasSuffix(text, []byte(" HTTP/1.1")) {
			return nil, errHTTP
		}
		if err != nil || statement.Verb != syntax.Blank {
			return statement, err
		}
	}
}

func (s *session) refuse(number int, err error) {
	if s.refused++; s.refused == 1 {
		s.first = fmt.Sprintf("line %d:%s", number, line(nil).text(err.Error()))
	}
	s.sayError(number, err)
}

func (s *session) sayError(number int, err error) {
	code := string(cmp.Or(refusal.CodeOf(err), refusal.State))
	if errors.Is(err, alsp.ErrLost) || errors.Is(err, alsp.ErrDropped) {
		code = "lost"
	}
	s.say(s.begin("error").number(number).word(code).text(err.Error()))
}

func (s *session) begin(word string) line { return append(s.scratch[:0], word...) }

func (s *session) say(l line) {
	s.scratch = l
	s.out.add(l)
}

func (s *session) writeEvent(e *alsp.Event) {
	if l := s.scratch[:0].event(e); len(l) > 0 {
		s.say(l)
	}
}

// flush lets go of all that is batched, in both directions.
func (s *session) flush() {
	s.out.flush()
	if s.sim != nil {
		s.sim.Flush()
	}
}
