// Package console serves the page that shows a confederation, live or recorded.
//
// A source feeds events into a world, and pages poll the world for what has changed. Nothing is pushed and nothing
// is queued, so a slow page only sees fewer frames. The live source is an observer that nobody waits for.
package console

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"github.com/alsp/alsp"
)

// DefaultAddress is where a console listens unless told otherwise.
const DefaultAddress = "127.0.0.1:7480"

const (
	// slowBrowser is how long a browser may take over a request or an answer before it is dropped.
	slowBrowser  = 10 * time.Second
	commandBytes = 4096
)

//go:embed page
var page embed.FS

// Source is what a console shows: a [Live] confederation or a [Playback].
type Source interface {
	shown() *world
	report() report
	obey(context.Context, command) error
}

// command is a control that was used on the page.
type command struct {
	Do    string    `json:"do"`
	Time  alsp.Time `json:"time"`
	Scale float64   `json:"scale"`
	Label string    `json:"label"`
}

// Server is a console that listens.
type Server struct {
	// URL opens the page. It includes the token, if there is one.
	URL  string
	http *http.Server
}

// Serve listens on an address. If that is not loopback and no token is given, it makes one up.
func Serve(address, token string, source Source) (*Server, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("the console cannot listen: %w (choose another address, or port 0 for any free one)", err)
	}
	s := new(Server)
	s.URL, token = entrance(listener.Addr().(*net.TCPAddr), token)
	s.http = &http.Server{Handler: guard(token, routes(source)), ReadTimeout: slowBrowser, WriteTimeout: slowBrowser, IdleTimeout: time.Minute}
	go s.http.Serve(listener) //nolint:errcheck // it ends only with Close
	return s, nil
}

// entrance puts the token in the fragment, which a browser never sends, so it reaches no log.
func entrance(at *net.TCPAddr, given string) (address, token string) {
	u := url.URL{Scheme: "http", Host: at.String(), Path: "/"}
	if name, err := os.Hostname(); err == nil && at.IP.IsUnspecified() {
		u.Host = net.JoinHostPort(name, strconv.Itoa(at.Port))
	}
	if token = given; token == "" && !at.IP.IsLoopback() {
		token = rand.Text()
	}
	if token == "" {
		return u.String(), ""
	}
	return u.String() + "#token=" + url.QueryEscape(token), token
}

// Close stops listening and drops every page.
func (s *Server) Close() error { return s.http.Close() }

func routes(source Source) http.Handler {
	mux, w := http.NewServeMux(), source.shown()
	// run tells a page that it is talking to a new process, whose changes are numbered afresh.
	run := rand.Text()
	files, _ := fs.Sub(page, "page") // it is embedded
	mux.Handle("GET /", http.FileServerFS(files))
	get := func(path string, answer func(url.Values) any) {
		mux.HandleFunc("GET /api/"+path, func(out http.ResponseWriter, r *http.Request) {
			out.Header().Set("Console-Run", run)
			reply(out, w.locked(func() any { return answer(r.URL.Query()) }))
		})
	}
	get("frame", func(q url.Values) any { return w.frameSince(uint64(number(q, "since"))) })
	get("table", func(q url.Values) any {
		return w.table(clip(q.Get("search"), 200), number(q, "from"), number(q, "count"))
	})
	get("object", func(q url.Values) any {
		var id alsp.ObjectID
		_ = id.UnmarshalText([]byte(q.Get("id"))) // what is no id names no object
		return w.detail(id, q.Get("plot"))
	})
	mux.HandleFunc("GET /api/status", func(out http.ResponseWriter, _ *http.Request) { reply(out, source.report()) })
	mux.HandleFunc("POST /api/control", func(out http.ResponseWriter, r *http.Request) {
		// A save, or a jump in a long recording, takes as long as it takes.
		_ = http.NewResponseController(out).SetWriteDeadline(time.Time{})
		var c command
		if err := json.NewDecoder(http.MaxBytesReader(out, r.Body, commandBytes)).Decode(&c); err != nil {
			http.Error(out, "the command cannot be read: "+err.Error(), http.StatusBadRequest)
		} else if err := source.obey(r.Context(), c); err != nil {
			http.Error(out, err.Error(), http.StatusConflict)
		} else {
			reply(out, source.report())
		}
	})
	return mux
}

// locked lets go of the world before an answer is encoded and written.
func (w *world) locked(read func() any) any {
	w.mu.Lock()
	defer w.mu.Unlock()
	return read()
}

func number(q url.Values, name string) int {
	n, _ := strconv.Atoi(q.Get(name))
	return max(n, 0)
}

func reply(out http.ResponseWriter, answer any) {
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(answer) // the browser has gone
}
