// Package natstest runs real NATS servers for tests. Nothing else may import it.
package natstest

import (
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// Start runs one server on a free port of loopback until the test ends.
func Start(t testing.TB, o server.Options) *server.Server {
	t.Helper()
	o.Host, o.Port, o.NoSigs, o.NoLog = "127.0.0.1", server.RANDOM_PORT, true, true
	s, err := server.NewServer(&o)
	if err != nil {
		t.Fatal(err)
	}
	s.Start()
	t.Cleanup(s.Shutdown)
	if !s.ReadyForConnections(30 * time.Second) {
		t.Fatal("the NATS server did not start")
	}
	return s
}

// Cluster runs three linked servers, whose payload limit is well below the size of a packet.
func Cluster(t testing.TB) []*server.Server {
	t.Helper()
	var nodes []*server.Server
	o := server.Options{MaxPayload: 32 << 10, Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT}}
	for range 3 {
		s := Start(t, o)
		nodes, o.Routes = append(nodes, s), append(o.Routes, server.RoutesFromStr("nats://"+s.ClusterAddr().String())...)
	}
	for _, s := range nodes {
		for deadline := time.Now().Add(30 * time.Second); s.NumRoutes() < 2*(server.DEFAULT_ROUTE_POOL_SIZE+1); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the NATS cluster did not form")
			}
		}
	}
	return nodes
}
