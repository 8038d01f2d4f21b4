package metrics

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/alsp/alsp"
	"github.com/alsp/alsp/internal/abe"
)

const (
	gauge   = prometheus.GaugeValue
	counter = prometheus.CounterValue

	scrapeTimeout = 5 * time.Second
)

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// Relay reports an ABE's connections.
func (r *Registry) Relay(server *abe.Server) {
	r.registry.MustRegister(collector(func(s scrape) {
		for _, link := range server.Links() {
			labels := prometheus.Labels{"link": link.Name, "to": "member"}
			if link.ABE {
				labels["to"] = "abe"
			}
			s.add(gauge, "alsp_link_up", "Whether the connection works.", truth(link.Problem == ""), labels)
			s.add(counter, "alsp_link_sent_bytes_total", "Bytes written to the connection.", float64(link.Sent), labels)
			s.add(counter, "alsp_link_received_bytes_total", "Bytes read from the connection.", float64(link.Received), labels)
		}
	}))
}

// Confederation reports the status of the confederation that was last given to the function that it returns.
func (r *Registry) Confederation() (watch func(alsp.Config)) {
	var where atomic.Pointer[alsp.Config]
	r.registry.MustRegister(collector(func(s scrape) {
		if config := where.Load(); config != nil {
			status, err := look(*config)
			if s.add(gauge, "alsp_up", "Whether the confederation could be reached.", truth(err == nil), nil); err == nil {
				s.status(status)
			}
		}
	}))
	return func(config alsp.Config) { where.Store(&config) }
}

func look(config alsp.Config) (alsp.Status, error) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	inspector, err := alsp.Inspect(ctx, config)
	if err != nil {
		return alsp.Status{}, err
	}
	defer inspector.Close()
	return inspector.Status(ctx)
}

func (s scrape) status(status alsp.Status) {
	s.add(gauge, "alsp_paused", "Whether a pause is set.", truth(status.Paused), nil)
	s.add(gauge, "alsp_pace", "The limit on simulated seconds a second, or 0.", status.Pace, nil)
	s.add(gauge, "alsp_missing_members", "Expected members that have not started.", float64(len(status.Missing)), nil)
	for _, m := range status.Members {
		labels := prometheus.Labels{"member": m.Name}
		s.add(gauge, "alsp_member_up", "Whether the member answers.", truth(!m.Silent), labels)
		s.add(gauge, "alsp_member_time_seconds", "The member's simulation time.", m.Time.Seconds(), labels)
		s.add(counter, "alsp_member_cost_seconds_total", "The longest that another has waited for the member.", m.Cost, labels)
		if !m.Silent {
			s.add(gauge, "alsp_member_lag_seconds", "How far the member is behind the pace.", m.Lag, labels)
			s.add(gauge, "alsp_member_queued_bytes", "What waits for the member's simulation.", float64(m.QueuedBytes), labels)
			s.add(counter, "alsp_member_sent_total", "Messages that the member has sent.", float64(m.Sent), labels)
			s.add(counter, "alsp_member_received_total", "Deliveries that the member has had.", float64(m.Received), labels)
		}
	}
}
