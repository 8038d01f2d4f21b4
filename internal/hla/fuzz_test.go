package hla

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
)

// FuzzCalls checks that any call of a joined federate is answered. The seeds are all the calls, with no arguments.
func FuzzCalls(f *testing.F) {
	f.Add([]byte(nil), []byte(nil))
	all := make([]byte, len(pb.Calls))
	for number := range all {
		all[len(all)-1-number] = byte(number)
	}
	f.Add(all, []byte(nil))
	f.Add(all, append([]byte{0x0a, 10, 0x0a, 8}, (federateHandle("a")+1).bytes()...))
	f.Fuzz(func(t *testing.T, numbers, arguments []byte) {
		w := newWorld(t)
		a := w.join("a")
		a.car()
		for _, number := range numbers[:min(len(numbers), len(all))] {
			call := pb.Calls[1+int(number)%(len(pb.Calls)-1)]
			request := call.Request()
			if (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(arguments, request) != nil { // a known field of the wrong type would end the session
				continue
			}
			if _, err := a.client.Call(w.ctx, request); err != nil && fedpro.ExceptionName(err) == "" {
				t.Fatalf("%s: %v", call.Name, err)
			}
		}
	})
}
