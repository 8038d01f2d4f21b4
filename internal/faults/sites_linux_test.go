package faults

import (
	"crypto/rand"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/alsp/alsp/internal/alsptest"
)

var joint = flag.Bool("joint", false, "run the joint example across the three sites, with a long partition; it takes minutes")

const delay = 50 * time.Millisecond

// sites are three network namespaces. Each has one device, whose packets this process carries to the others, late.
type sites struct {
	labs    [3]*lab
	devices [3]*os.File
	// cutOff drops every packet to and from the last site.
	cutOff  atomic.Bool
	carried atomic.Int64
}

func siteAddress(i int) string { return fmt.Sprint("10.74.0.", i+1) }

func newSites(l *lab) *sites {
	s := new(sites)
	ip := func(args ...string) {
		if output, err := exec.Command("ip", args...).CombinedOutput(); err != nil {
			alsptest.Lacking(l, fmt.Sprintf("iproute2 and the right to make network namespaces: ip %s: %v %s", args, err, output))
		}
	}
	for i := range s.labs {
		name := "alsp" + rand.Text()[:8]
		ip("netns", "add", name)
		l.Cleanup(func() { ip("netns", "delete", name) })
		s.devices[i] = openTunnel(l, name)
		ip("link", "set", name, "netns", name)
		ip("-n", name, "address", "add", siteAddress(i)+"/24", "dev", name)
		ip("-n", name, "link", "set", name, "up")
		ip("-n", name, "link", "set", "lo", "up")
		s.labs[i] = &lab{T: l.T, host: "127.0.0.1", prefix: []string{"ip", "netns", "exec", name}, confederation: l.confederation}
	}
	for i := range s.devices {
		go s.carry(i)
	}
	return s
}

func openTunnel(l *lab, name string) *os.File {
	fd, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err == nil {
		request, _ := unix.NewIfreq(name)
		request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
		err = unix.IoctlIfreq(fd, unix.TUNSETIFF, request)
	}
	if err != nil {
		alsptest.Lacking(l, fmt.Sprint("/dev/net/tun: ", err))
	}
	device := os.NewFile(uintptr(fd), name)
	l.Cleanup(func() { _ = device.Close() })
	return device
}

func (s *sites) carry(from int) {
	type packet struct {
		data []byte
		due  time.Time
	}
	line := make(chan packet, 1<<14)
	defer close(line)
	go func() {
		for p := range line {
			time.Sleep(time.Until(p.due))
			const lastByteOfDestination = 19
			if to := int(p.data[lastByteOfDestination]) - 1; to >= 0 && to < 3 && (!s.cutOff.Load() || from != 2 && to != 2) {
				_, _ = s.devices[to].Write(p.data)
				s.carried.Add(1)
			}
		}
	}()
	for {
		data := make([]byte, 1500)
		n, err := s.devices[from].Read(data)
		if err != nil {
			return
		}
		if isIPv4 := data[0]>>4 == 4; isIPv4 {
			line <- packet{data[:n], time.Now().Add(delay)}
		}
	}
}

// backbones link the sites, and return where the members of each connect.
var backbones = map[string]func(s *sites) []string{
	"tls": func(s *sites) (places []string) {
		key := filepath.Join(s.labs[0].TempDir(), "key")
		alsptest.Output(s.labs[0], "keygen", key)
		var peer []string
		for i, site := range s.labs {
			site.env = []string{"ALSP_KEY=" + key}
			_, url := site.abe(siteAddress(i)+":7400", peer...)
			places = append(places, url)
			peer = []string{"--peer", places[0]}
		}
		return places
	},
	"nats": func(s *sites) (places []string) {
		var routes []string
		for i := range s.labs {
			routes = append(routes, "nats://"+siteAddress(i)+":6222")
		}
		var nodes []*program
		for i, site := range s.labs {
			nodes = append(nodes, site.natsNode(4222, routes[i], routes))
		}
		for _, node := range nodes {
			places = append(places, node.url())
		}
		_, places[0] = s.labs[0].abe("127.0.0.1:7400", "--peer", places[0])
		return places
	},
}

func TestThreeSitesWithDelayAndAPartition(t *testing.T) {
	t.Parallel()
	for name, backbone := range backbones {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLab(t)
			s := newSites(l)
			if *joint {
				s.runJoint(l, backbone(s))
			} else {
				s.runSteps(l, backbone(s))
			}
		})
	}
}

func (s *sites) runSteps(l *lab, places []string) {
	var near, far []*program
	const expect = "ALSP_EXPECT=ann,bob,cat"
	l.env = []string{expect}
	for i, name := range []string{"ann", "bob", "cat"} {
		s.labs[i].env = append(s.labs[i].env, expect)
		near = append(near, l.member(name, "mailbox:"+l.confederation, "step", "30"))
		far = append(far, s.labs[i].member(name, places[i], "step", "30"))
	}
	far[0].expect(`(?s)stepping.*stepping`)
	s.cutOff.Store(true)
	far[0].expect(`still waiting.*cat`) // which is after the grace time
	s.cutOff.Store(false)
	for i := range far {
		if got, want := far[i].expect(`digest \w{16}`), near[i].expect(`digest \w{16}`); got != want || strings.Contains(far[i].said(), "lost cat") {
			l.Errorf("%s has the %s, want the %s and no loss", far[i].name, got, want)
		}
	}
}

func (s *sites) runJoint(l *lab, places []string) {
	want, r, began := l.undisturbedJoint(), l.newJointRun(), time.Now()
	for i, name := range jointNames {
		r.launch(s.labs[i%3], name, places[i%3])
	}
	l.until("traffic", func() bool { return s.carried.Load() > 3000 })
	s.cutOff.Store(true)
	r.members[0].expect(`still waiting.* for=2\ds`) // long enough for connections to time out
	s.cutOff.Store(false)
	if got := r.digests(l); !maps.Equal(got, want) {
		l.Errorf("the digests are %v, want %v", got, want)
	}
	l.Logf("%d packets in %v", s.carried.Load(), time.Since(began).Round(time.Second))
}
