package console

import (
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// The page may load nothing but its own files, run no inline script, and appear in no frame.
const contentPolicy = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// guard keeps other sites and other people out. Without a token, the Host must be this computer, which stops
// a site that points its own name at 127.0.0.1. With one, any name will do, and the token guards the data.
func guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "no-referrer")
		header.Set("Cache-Control", "no-store")
		data := strings.HasPrefix(r.URL.Path, "/api/")
		switch {
		case token == "" && !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "this console answers only to localhost: start it with --token to use another name", http.StatusForbidden)
		case data && isForeign(r):
			http.Error(w, "this console answers only its own page", http.StatusForbidden)
		case data && token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			http.Error(w, "this console needs its token: open the whole address that it printed", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func isLoopback(host string) bool {
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// isForeign reports whether another site's page made the request. Programs send neither header.
func isForeign(r *http.Request) bool {
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	return origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host || site == "cross-site" || site == "same-site"
}
