package bench

import (
	"context"
	"crypto/tls"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/internal/path/keys"
)

// refreshByHLA is the twin of refresh. The link has no such call, so member 1 has a plain federate join and ask.
func (m *member) refreshByHLA(ctx context.Context) {
	m.must(m.sim.Publish("Entity"))
	m.fill(ctx)
	if m.tally.Start = 0; m.Index == 1 && m.err == nil {
		m.must(m.askForValues(ctx))
	}
	m.advance(ctx, 3*second, nil) // member 0 answers meanwhile
	if m.Index == 0 {
		m.stopClock()
	}
	m.tally.Sent, m.tally.Done = m.share(0), m.tally.Received
}

func (m *member) askForValues(ctx context.Context) error {
	client, err := m.dialRTI(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	attributes, err := m.followEntities(ctx, client)
	var requests []pb.Message
	for int64(len(requests)) < m.Count && err == nil {
		var callback pb.Message
		callback, err = client.Callback(ctx)
		if found, ok := callback.(*pb.DiscoverObjectInstance); ok {
			requests = append(requests, &pb.RequestInstanceAttributeValueUpdateRequest{ObjectInstance: found.ObjectInstance, Attributes: attributes})
		}
	}
	if err == nil {
		m.startClock()
		err = m.exchange(ctx, client, requests)
		m.stopClock()
	}
	if err == nil {
		_, err = client.Call(ctx, &pb.ResignFederationExecutionRequest{ResignAction: pb.ResignAction_NO_ACTION})
	}
	return err
}

func (m *member) dialRTI(ctx context.Context) (*fedpro.Client, error) {
	address, err := fedpro.ParseAddress(strings.NewReplacer("hla://", "tcp://", "hla+", "").Replace(m.Address))
	var secure *tls.Config
	if key := os.Getenv("ALSP_KEY"); key != "" && err == nil {
		secure, err = keys.Load(key)
	}
	if err != nil {
		return nil, err
	}
	return fedpro.Dial(ctx, address, fedpro.Options{TLS: secure})
}

// followEntities joins and subscribes.
func (m *member) followEntities(ctx context.Context, client *fedpro.Client) (*pb.AttributeHandleSet, error) {
	call := func(request pb.Message) pb.Message {
		response, err := client.Call(ctx, request)
		m.must(err)
		return response
	}
	call(&pb.ConnectWithConfigurationRequest{RtiConfiguration: &pb.RtiConfiguration{AdditionalSettings: fedpro.PipelinedSetting}})
	call(&pb.JoinFederationExecutionWithNameRequest{FederateName: "asker", FederateType: "bench", FederationName: m.Name})
	class, _ := call(&pb.GetObjectClassHandleRequest{ObjectClassName: "Entity"}).(*pb.GetObjectClassHandleResponse)
	set := new(pb.AttributeHandleSet)
	for _, name := range []string{"a", "b", "c", "d"} {
		attribute, _ := call(&pb.GetAttributeHandleRequest{ObjectClass: class.GetResult(), AttributeName: name}).(*pb.GetAttributeHandleResponse)
		set.AttributeHandle = append(set.AttributeHandle, attribute.GetResult())
	}
	call(&pb.SubscribeObjectClassAttributesRequest{ObjectClass: class.GetResult(), Attributes: set})
	return set, m.err
}

// exchange sends the requests while it counts the answers.
func (m *member) exchange(ctx context.Context, client *fedpro.Client, requests []pb.Message) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		for i := 0; i < len(requests) && err == nil; i++ {
			err = client.Send(ctx, requests[i])
		}
		return err
	})
	group.Go(func() (err error) {
		for m.tally.Received < m.Count && err == nil {
			var callback pb.Message
			callback, err = client.Callback(ctx)
			if reflection, ok := callback.(interface {
				GetAttributeValues() *pb.AttributeHandleValueMap
			}); ok {
				m.check(len(reflection.GetAttributeValues().GetAttributeHandleValue()) == 4, "an answer lacks values")
				m.tally.Received++
				pb.Recycle(callback)
			}
		}
		return err
	})
	return group.Wait()
}
