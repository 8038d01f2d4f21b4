package faults

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/alsp/alsp"
)

func TestStatusNamesTheMemberBehindADeadABE(t *testing.T) {
	onPaths(t, "tcp nats", func(l *lab, servers []*program, places []string) {
		relay, behind, near := servers[len(servers)-1], places[2], places[0]
		if behind == near {
			behind = places[1]
		}
		l.env = []string{"ALSP_EXPECT=ann,bob"}
		ann := l.member("ann", near, "step")
		l.member("bob", behind, "step")
		ann.expect("stepping")
		relay.kill()
		var status alsp.Status
		l.until("ann waits for bob", func() bool {
			l.inspect(near, func(ctx context.Context, in *alsp.Inspector) (err error) {
				status, err = in.Status(ctx)
				return err
			})
			return status.Unreachable != "" && slices.ContainsFunc(status.Members, func(m alsp.MemberStatus) bool { return slices.Contains(m.WaitingFor, "bob") })
		})
		if !strings.Contains(status.Headline, "Held at "+status.Time.String()+" by bob, which ") || !slices.Equal(status.Holders, []string{"bob"}) {
			l.Errorf("the holders are %q, and the headline is %q", status.Holders, status.Headline)
		}
	})
}
