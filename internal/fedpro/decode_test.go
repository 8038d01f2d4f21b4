package fedpro

import (
	"archive/zip"
	"bytes"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

func zipped(t testing.TB, contents ...[]byte) *pb.FomModule {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for _, content := range contents {
		must(must(archive.Create("a.xml"))(t).Write(content))(t)
	}
	wantError(t, archive.Close(), nil)
	return &pb.FomModule{FomModule: &pb.FomModule_CompressedModule{CompressedModule: b.Bytes()}}
}

func TestUnpack(t *testing.T) {
	text := []byte("<objectModel/>")
	raw := &pb.FomModule{FomModule: &pb.FomModule_File{File: &pb.FileFomModule{Name: "a.xml", Content: text}}}
	modules := must(Unpack(raw, zipped(t, text)))(t)
	for i := range 2 {
		if modules[i].Name != "a.xml" || !bytes.Equal(modules[i].Content, text) {
			t.Errorf("got %q", modules[i])
		}
	}
	half := zipped(t, make([]byte, maxModules/2))
	for want, cases := range map[string][][]*pb.FomModule{
		"CouldNotOpenFOM": {{nil}, {{FomModule: &pb.FomModule_Url{Url: "module.go"}}}},
		"ErrorReadingFOM": {{zipped(t)}, {zipped(t, text, text)}, {raw, half, half}, {{FomModule: &pb.FomModule_CompressedModule{CompressedModule: text}}}},
	} {
		for _, modules := range cases {
			_, err := Unpack(modules...)
			wantError(t, err, &Exception{Name: want})
		}
	}
}

func sampleUpdate() *pb.UpdateAttributeValuesRequest {
	return &pb.UpdateAttributeValuesRequest{
		ObjectInstance: &pb.ObjectInstanceHandle{Data: []byte{0, 0, 0, 1}},
		AttributeValues: &pb.AttributeHandleValueMap{AttributeHandleValue: []*pb.AttributeHandleValue{
			{AttributeHandle: &pb.AttributeHandle{Data: []byte{0, 0, 0, 2}}, Value: make([]byte, 64)},
		}},
	}
}

func encode(a alternative) ([]byte, error) { return a.append(nil, a.size()) }

func FuzzFrames(f *testing.F) {
	f.Add(header{kindResume, 1, none, none}.append(nil, 1, 2))
	f.Add(header{kindCallResponse, 1, 1, 1}.append(nil, 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		const limit = headerSize + 2*wordSize
		cut, _ := cutFrame(data, limit)
		if read, _ := readGreeting(bytes.NewReader(data)); !bytes.Equal(cut, read) {
			t.Fatalf("cut %x but read %x", cut, read)
		}
		if cut != nil && len(cut.body()) > 0 && !cut.kind().isHLA() {
			t.Fatalf("control message %x has a body", cut)
		}
	})
}

func FuzzMessages(f *testing.F) {
	seeds := []pb.Message{sampleUpdate(), &pb.CreateFederationExecutionRequest{FomModule: zipped(f, []byte("<a/>"))}}
	for _, service := range pb.Calls[1:] {
		seeds = append(seeds, service.Request())
	}
	for _, seed := range seeds {
		f.Add(must(encode(must(calls.wrap(seed))(f)))(f))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if number, _, _ := openUnion(data); number > 1 && number <= len(pb.Calls) {
			_, _ = pendingCall{number: number - 1, result: new(result)}.decode(data)
		}
		for _, u := range []union{calls, callbacks} {
			first, err := u.decode(data)
			if err != nil || first.message == nil {
				continue
			}
			encoded := must(encode(first))(t)
			second := must(u.decode(encoded))(t)
			if !bytes.Equal(encoded, must(encode(second))(t)) || proto.Size(first.message) != proto.Size(second.message) {
				t.Fatalf("%v became %v", first, second)
			}
			if create, ok := first.message.(interface{ GetFomModule() *pb.FomModule }); ok {
				_, _ = Unpack(create.GetFomModule())
			}
			pb.Recycle(first.message)
		}
	})
}
