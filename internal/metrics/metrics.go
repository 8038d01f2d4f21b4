// Package metrics serves Prometheus metrics, a health check and profiles for the commands that run for long.
//
// Figures are fetched when they are scraped, so a command that nobody scrapes pays nothing.
package metrics

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Registry holds what a command has to report.
type Registry struct{ registry *prometheus.Registry }

// New returns a registry with the figures of the process and the Go runtime.
func New() *Registry {
	r := &Registry{prometheus.NewRegistry()}
	r.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return r
}

// Serve serves until ctx ends, and returns the URL. An address without a host is on loopback.
func (r *Registry) Serve(ctx context.Context, address string, profiles bool) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("give :PORT or HOST:PORT, such as :9400: %w", err)
	}
	at, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port))
	if err != nil {
		return "", err
	}
	if profiles && !at.IP.IsLoopback() {
		return "", fmt.Errorf("profiles are served only on loopback, and %s is open to other computers", address)
	}
	listener, err := net.ListenTCP("tcp", at)
	if err != nil {
		return "", err
	}
	server := &http.Server{Handler: r.handler(profiles), ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = server.Serve(listener) }() // it ends when it is closed
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return "http://" + listener.Addr().String(), nil
}

func (r *Registry) handler(profiles bool) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(r.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, ErrorHandling: promhttp.ContinueOnError}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok\n") })
	if profiles { // but not the command line, which may hold a secret
		mux.HandleFunc("GET /debug/pprof/", pprof.Index)
		mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
		mux.HandleFunc("GET /debug/pprof/trace", pprof.Trace)
	}
	return mux
}

// Counter reports a total that only grows.
func (r *Registry) Counter(name, help string, read func() uint64) {
	r.registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Name: name, Help: help}, func() float64 { return float64(read()) }))
}

// scrape collects figures whose labels are known only at that moment.
type scrape chan<- prometheus.Metric

func (s scrape) add(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
	if metric, err := prometheus.NewConstMetric(prometheus.NewDesc(name, help, nil, labels), kind, value); err == nil {
		s <- metric
	}
}

type collector func(scrape)

func (collector) Describe(chan<- *prometheus.Desc)      {}
func (c collector) Collect(to chan<- prometheus.Metric) { c(to) }
