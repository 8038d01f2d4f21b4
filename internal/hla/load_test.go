package hla

import (
	"encoding/binary"
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	"github.com/alsp/alsp/internal/abe"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

// layouts runs a test with its federates on one server, on several, and on several that meet at an ABE.
func layouts(t *testing.T, test func(t *testing.T, join func(name string) *user)) {
	for _, layout := range []string{"one", "several", "relayed"} {
		t.Run(layout, func(t *testing.T) {
			w := emptyWorld(t, func(o *Options) {
				if layout != "relayed" {
					return
				}
				relay, err := abe.Start(abe.Options{Listen: "127.0.0.1:0", Logger: o.Logger})
				if err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { _ = relay.Close() })
				o.Network.URLs = []string{relay.URL()}
			})
			w.connect().must("createFederationExecutionWithTime", "Traffic", module(trafficXML), integerTime)
			test(t, func(name string) *user {
				if layout != "one" {
					return w.another().join(name)
				}
				return w.join(name)
			})
		})
	}
}

func (u *user) send(request pb.Message) {
	if err := u.client.Send(u.ctx, request); err != nil {
		u.t.Error(err)
	}
}

func timeOf(t *pb.LogicalTime) logical { return logical(binary.BigEndian.Uint64(t.GetData())) }

func TestMessagesComeInTimeOrder(t *testing.T) {
	const members, sends, lookahead, end = 4, 100, 2, 100_000
	layouts(t, func(t *testing.T, join func(string) *user) {
		var users []*user
		for i := range members {
			u := join(strconv.Itoa(i))
			u.must("publishInteractionClass", u.kind("Horn"))
			u.must("subscribeInteractionClass", u.kind("Horn"))
			u.must("enableTimeRegulation", &pb.LogicalTimeInterval{Data: logical(lookahead).append(nil)})
			u.gets("timeRegulationEnabled")
			u.constrain().quiet()
			users = append(users, u)
		}
		var running sync.WaitGroup
		for i, u := range users {
			horn, random := u.kind("Horn"), rand.New(rand.NewPCG(uint64(i), 0))
			running.Go(func() {
				var now, last logical
				received := 0
				for step := 0; now < end; step++ {
					to := logical(end)
					if step < sends {
						u.send(&pb.SendInteractionWithTimeRequest{InteractionClass: horn, Time: (now + lookahead + logical(random.IntN(9))).wire()})
						to = now + 1 + logical(random.IntN(5))
					}
					u.send(newMessage(pb.Calls[:], advances[random.IntN(4)], to.wire()))
					for granted := false; !granted; {
						callback, err := u.client.Callback(u.ctx)
						switch c := callback.(type) {
						case *pb.ReceiveInteractionWithTime:
							if at := timeOf(c.GetTime()); at < last || at > to || c.GetReceivedOrderType() != timeOrder {
								t.Errorf("%s, between %d and %d, got %v", u.name, last, to, c)
							}
							last, received = timeOf(c.GetTime()), received+1
						case *pb.TimeAdvanceGrant:
							if now = timeOf(c.GetTime()); now < last || now > to {
								t.Errorf("%s, between %d and %d, was granted %d", u.name, last, to, now)
							}
							last, granted = now, true
						default:
							t.Errorf("%s at %d: %v %v", u.name, now, callback, err)
							return
						}
					}
				}
				if u.client.Flush(); received != (members-1)*sends {
					t.Errorf("%s received %d interactions", u.name, received)
				}
			})
		}
		running.Wait()
	})
}

// The flood is large enough for the sender to be held back, and let go again.
func TestASenderKeepsPaceWithItsReceiver(t *testing.T) {
	const count, size = 640, 64 << 10
	layouts(t, func(t *testing.T, join func(string) *user) {
		sender, receiver := join("sender"), join("receiver")
		horn, values := sender.kind("Horn"), sender.parameters("text=")
		sender.must("publishInteractionClass", horn)
		receiver.must("subscribeInteractionClass", horn)
		receiver.quiet()
		var sending sync.WaitGroup
		defer sending.Wait()
		sending.Go(func() {
			value := make([]byte, size)
			values.ParameterHandleValue[0].Value = value
			for i := range uint32(count) {
				binary.BigEndian.PutUint32(value, i)
				sender.send(&pb.SendInteractionRequest{InteractionClass: horn, ParameterValues: values})
			}
			sender.client.Flush()
		})
		for i := range uint32(count) {
			callback := receiver.gets("receiveInteraction").(*pb.ReceiveInteraction)
			if got := binary.BigEndian.Uint32(callback.GetParameterValues().GetParameterHandleValue()[0].GetValue()); got != i {
				t.Fatalf("interaction %d came in the place of %d", got, i)
			}
			pb.Recycle(callback)
		}
	})
}
