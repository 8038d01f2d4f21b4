package fedpro

import (
	"context"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

// BenchmarkPipeline takes an update through its call, response, reflection and acknowledgement.
func BenchmarkPipeline(b *testing.B) {
	c, _ := serve(b, "tcp", Options{}, echo).dial(Options{})
	ctx, update := context.Background(), sampleUpdate()
	b.ReportAllocs()
	for sent, reflected := 0, 0; reflected < b.N; {
		if sent < b.N && !c.Buffered() {
			for end := min(sent+100, b.N); sent < end; sent++ {
				if err := c.Send(ctx, update); err != nil {
					b.Fatal(err)
				}
			}
			continue
		}
		m, err := c.Callback(ctx)
		if err != nil {
			b.Fatal(err)
		}
		pb.Recycle(m)
		reflected++
	}
}

func BenchmarkRoundTrip(b *testing.B) {
	c, _ := serve(b, "tcp", Options{}, echo).dial(Options{})
	request := &pb.QueryGALTRequest{}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := c.Call(context.Background(), request); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkCodec shows what the generated codecs are worth.
func BenchmarkCodec(b *testing.B) {
	update, buffer := sampleUpdate(), make([]byte, 0, 1000)
	b.Run("generated", func(b *testing.B) {
		body := must(calls.wrap(update))(b)
		for b.Loop() {
			encoded, _ := body.append(buffer, body.size())
			decoded, _ := calls.decode(encoded)
			pb.Recycle(decoded.message)
		}
	})
	b.Run("reflection", func(b *testing.B) {
		for b.Loop() {
			encoded, _ := proto.MarshalOptions{}.MarshalAppend(buffer, update)
			_ = proto.Unmarshal(encoded, new(pb.UpdateAttributeValuesRequest))
		}
	})
}
