// Command generate turns the .proto files of the current directory into Go, with no need for protoc.
package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	_ "github.com/planetscale/vtprotobuf/features/marshal"
	_ "github.com/planetscale/vtprotobuf/features/pool"
	_ "github.com/planetscale/vtprotobuf/features/size"
	_ "github.com/planetscale/vtprotobuf/features/unmarshal"
	"github.com/planetscale/vtprotobuf/generator"
	gengo "google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/pluginpb"
)

const (
	importPath  = "github.com/alsp/alsp/internal/fedpro/pb"
	envelopes   = "envelopes.proto"
	attribution = "// Reprinted with permission from IEEE 1516.1(TM)-2025.\n\n"
)

// pooled lists the messages that carry updates, interactions and advances of time, and their parts.
var pooled = strings.Fields(`
	UpdateAttributeValuesRequest UpdateAttributeValuesWithTimeRequest SendInteractionRequest SendInteractionWithTimeRequest
	ReflectAttributeValues ReflectAttributeValuesWithTime ReceiveInteraction ReceiveInteractionWithTime
	TimeAdvanceRequestRequest NextMessageRequestRequest TimeAdvanceGrant
	AttributeHandleValueMap AttributeHandleValue AttributeHandle ParameterHandleValueMap ParameterHandleValue ParameterHandle
	ObjectInstanceHandle InteractionClassHandle TransportationTypeHandle FederateHandle LogicalTime MessageRetractionHandle`)

// unpooledParts are parts of those or of their responses, and the messages that come once for each object.
var unpooledParts = strings.Fields(`
	ConveyedRegionSet ConveyedRegion DimensionAndRange DimensionHandle RangeBounds
	UpdateAttributeValuesWithTimeResponse SendInteractionWithTimeResponse MessageRetractionReturn
	ObjectClassHandle AttributeHandleSet RegisterObjectInstanceRequest RegisterObjectInstanceResponse
	RegisterObjectInstanceWithNameRequest RegisterObjectInstanceWithNameResponse DiscoverObjectInstance
	RequestInstanceAttributeValueUpdateRequest ProvideAttributeValueUpdate
	UnconditionalAttributeOwnershipDivestitureRequest RequestAttributeOwnershipAssumption
	AttributeOwnershipAcquisitionIfAvailableRequest AttributeOwnershipAcquisitionNotification`)

// ownVersion matches a comment that would otherwise change with each commit of this module.
var ownVersion = regexp.MustCompile(`// protoc-gen-go-vtproto version:.*\n`)

func main() {
	files, err := generate(".")
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(name, []byte(text), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// generate returns the text of each Go file by its name.
func generate(dir string) (map[string]string, error) {
	plugin, unions, err := compile(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range plugin.Files {
		gengo.GenerateFile(plugin, file)
	}
	if err := generateCodecs(plugin); err != nil {
		return nil, err
	}
	generateTables(plugin.NewGeneratedFile("envelopes.pb.go", importPath), unions)
	response := plugin.Response()
	if response.Error != nil {
		return nil, errors.New(response.GetError())
	}
	files := map[string]string{}
	for _, file := range response.File {
		files[file.GetName()] = attribution + ownVersion.ReplaceAllString(file.GetContent(), "")
	}
	return files, nil
}

func compile(dir string) (*protogen.Plugin, protoreflect.MessageDescriptors, error) {
	names, err := fs.Glob(os.DirFS(dir), "*.proto")
	if err != nil {
		return nil, nil, err
	}
	compiler := protocompile.Compiler{Resolver: &protocompile.SourceResolver{ImportPaths: []string{dir}}}
	files, err := compiler.Compile(context.Background(), names...)
	if err != nil {
		return nil, nil, err
	}
	unions := files.FindFileByPath(envelopes).Messages()
	// A file must follow those it imports, and only datatypes.proto is imported.
	names = slices.DeleteFunc(names, func(name string) bool { return name == envelopes || name == "datatypes.proto" })
	request := &pluginpb.CodeGeneratorRequest{
		FileToGenerate: append([]string{"datatypes.proto"}, names...),
		Parameter:      new("paths=source_relative"),
	}
	for _, name := range request.FileToGenerate {
		request.ProtoFile = append(request.ProtoFile, protodesc.ToFileDescriptorProto(files.FindFileByPath(name)))
	}
	plugin, err := protogen.Options{}.New(request)
	return plugin, unions, err
}

// generateCodecs spares the busiest messages reflection. For all messages it would triple the code.
func generateCodecs(plugin *protogen.Plugin) error {
	config := &generator.Config{Poolable: generator.NewObjectSet(), PoolableExclude: generator.NewObjectSet()}
	for _, name := range pooled {
		if err := config.Poolable.Set(importPath + "." + name); err != nil {
			return err
		}
	}
	hot := append(slices.Clone(pooled), unpooledParts...)
	for _, file := range plugin.Files {
		file.Messages = slices.DeleteFunc(file.Messages, func(m *protogen.Message) bool { return !slices.Contains(hot, m.GoIdent.GoName) })
		file.Generate = len(file.Messages) > 0
	}
	codecs, err := generator.NewGenerator(plugin, []string{"marshal", "pool", "size", "unmarshal"}, config)
	if err == nil {
		codecs.Generate()
	}
	return err
}

func generateTables(out *protogen.GeneratedFile, unions protoreflect.MessageDescriptors) {
	out.P("// Code generated from ", envelopes, ". DO NOT EDIT.\n\npackage pb\n")
	out.P("// Calls lists the calls by their number in CallRequest. The response has the next number in CallResponse.")
	out.P("var Calls = [...]Service{")
	calls, responses := unions.ByName("CallRequest").Fields(), unions.ByName("CallResponse").Fields()
	for i := range calls.Len() {
		call := calls.Get(i)
		out.P(fmt.Sprintf("%d: {%q, %s, %s},", call.Number(), strings.TrimSuffix(string(call.Name()), "Request"),
			constructor(call), constructor(responses.ByNumber(call.Number()+1))))
	}
	out.P("}\n\n// Callbacks lists the callbacks by their number in CallbackRequest.")
	out.P("var Callbacks = [...]Service{")
	callbacks := unions.ByName("CallbackRequest").Fields()
	for i := range callbacks.Len() {
		callback := callbacks.Get(i)
		out.P(fmt.Sprintf("%d: {%q, %s, nil},", callback.Number(), callback.Name(), constructor(callback)))
	}
	out.P("}")
}

func constructor(field protoreflect.FieldDescriptor) string {
	name := string(field.Message().Name())
	if slices.Contains(pooled, name) {
		return "func() Message { return " + name + "FromVTPool() }"
	}
	return "fresh[" + name + "]"
}
