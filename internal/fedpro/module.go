package fedpro

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

// MaxModules is the most bytes to which the FOM modules of one call may unpack.
const MaxModules = 32 << 20

// Module is the text of a FOM module. Its name is the federate's word, and good only for messages.
type Module struct {
	Name    string
	Content []byte
}

// Unpack returns the text of FOM modules. It opens no file and no URL: such a module gets CouldNotOpenFOM.
// A damaged or oversized archive gets ErrorReadingFOM.
func Unpack(modules ...*pb.FomModule) ([]Module, error) {
	unpacked, room := make([]Module, len(modules)), MaxModules
	for i, module := range modules {
		var err error
		switch form := module.GetFomModule().(type) {
		case *pb.FomModule_File:
			unpacked[i] = Module{form.File.GetName(), form.File.GetContent()}
		case *pb.FomModule_CompressedModule:
			unpacked[i], err = unzip(form.CompressedModule, room)
		case *pb.FomModule_Url:
			return nil, Throw("CouldNotOpenFOM", "the federate could not read %q, and the server opens no file or URL: give the path of a file on the federate's machine", form.Url)
		default:
			return nil, Throw("CouldNotOpenFOM", "module %d is empty", i+1)
		}
		if room -= len(unpacked[i].Content); room < 0 {
			err = fmt.Errorf("the modules are over the limit of %d MiB", MaxModules>>20)
		}
		if err != nil {
			return nil, Throw("ErrorReadingFOM", "module %d: %v", i+1, err)
		}
	}
	return unpacked, nil
}

// unzip stops one byte past the limit.
func unzip(data []byte, limit int) (Module, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Module{}, err
	}
	if len(archive.File) != 1 {
		return Module{}, fmt.Errorf("its ZIP archive holds %d files instead of one", len(archive.File))
	}
	file, err := archive.File[0].Open()
	if err != nil {
		return Module{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	return Module{archive.File[0].Name, content}, err
}
