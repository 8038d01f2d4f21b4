package console

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestGuard(t *testing.T) {
	const local, pause = "http://127.0.0.1:7480", `{"do":"pause"}`
	for _, c := range []struct {
		why, token, url, header, body string
		want                          int
	}{
		{why: "the page", url: local + "/", want: 200},
		{why: "localhost", url: "http://localhost:7480/api/frame", want: 200},
		{why: "IPv6", url: "http://[::1]:7480/api/frame", want: 200},
		{why: "another name", url: "http://localhost.example:7480/api/frame", want: 403},
		{why: "its own page's control", url: local + "/api/control", header: "Origin: " + local, body: pause, want: 200},
		{why: "another site's control", url: local + "/api/control", header: "Origin: http://site.example", body: pause, want: 403},
		{why: "another port's control", url: local + "/api/control", header: "Origin: http://127.0.0.1:8000", body: pause, want: 403},
		{why: "a sandboxed page", url: local + "/api/control", header: "Origin: null", body: pause, want: 403},
		{why: "another site's script tag", url: local + "/api/frame", header: "Sec-Fetch-Site: cross-site", want: 403},
		{why: "a control by GET", url: local + "/api/control", want: 404},
		{why: "no token", token: "secret", url: "http://wall.example/api/status", want: 401},
		{why: "a wrong token", token: "secret", url: "http://wall.example/api/status", header: "Authorization: Bearer secre", want: 401},
		{why: "the token", token: "secret", url: "http://wall.example/api/status", header: "Authorization: Bearer secret", want: 200},
		{why: "a command that is no JSON", url: local + "/api/control", body: "pause", want: 400},
		{why: "a huge command", url: local + "/api/control", body: `{"do":"` + strings.Repeat("x", commandBytes) + `"}`, want: 400},
		{why: "an unknown command", url: local + "/api/control", body: `{"do":"save"}`, want: 409},
		{why: "odd numbers", url: local + "/api/table?from=-5&count=99999999999999999999", want: 200},
		{why: "an odd id", url: local + "/api/object?id=%00", want: 200},
	} {
		request := httptest.NewRequest(http.MethodGet, c.url, strings.NewReader(c.body))
		if c.body != "" {
			request.Method = http.MethodPost
		}
		if name, value, ok := strings.Cut(c.header, ": "); ok {
			request.Header.Set(name, value)
		}
		answer := httptest.NewRecorder()
		guard(c.token, routes(voyage(t, io.EOF))).ServeHTTP(answer, request)
		if answer.Code != c.want || answer.Header().Get("Content-Security-Policy") != contentPolicy {
			t.Errorf("%s: status %d, not %d: %.80s", c.why, answer.Code, c.want, answer.Body)
		}
	}
}

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	for ip, needed := range map[string]bool{"127.0.0.1": false, "::1": false, "0.0.0.0": true, "::": true, "192.0.2.1": true} {
		address, token := entrance(&net.TCPAddr{IP: net.ParseIP(ip), Port: 7480}, "")
		if needed != (len(token) >= 20) || needed != strings.HasSuffix(address, "/#token="+token) {
			t.Errorf("%s gets the token %q and the address %s", ip, token, address)
		}
	}
}

// stuck is a browser that takes none of its answer until it is released.
type stuck struct {
	http.ResponseWriter
	writing, released chan struct{}
}

func (s stuck) Write(data []byte) (int, error) {
	close(s.writing)
	<-s.released
	return len(data), nil
}

func TestAStuckBrowserDoesNotHoldTheWorld(t *testing.T) {
	p, browser := voyage(t, io.EOF), stuck{httptest.NewRecorder(), make(chan struct{}), make(chan struct{})}
	defer close(browser.released)
	go routes(p).ServeHTTP(browser, httptest.NewRequest(http.MethodGet, "/api/frame", nil))
	<-browser.writing
	if !p.world.mu.TryLock() {
		t.Error("the world is locked while an answer is written")
	}
}
