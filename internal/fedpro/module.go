package fedpro

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

// maxModules is the most bytes to which the FOM modules of one call may unpack.
const maxModules = 32 << 20

// Unpack returns the text of FOM modules. It opens no file and no URL: such a module gets CouldNotOpenFOM.
// A damaged or oversized archive gets ErrorReadingFOM. A name is the federate's word, and good only for messages.
func Unpack(modules ...*pb.FomModule) ([]model.File, error) {
	unpacked, room := make([]model.File, len(modules)), maxModules
	for i, module := range modules {
		var err error
		switch form := module.GetFomModule().(type) {
		case *pb.FomModule_File:
			unpacked[i] = model.File{Name: form.File.GetName(), Content: form.File.GetContent()}
		case *pb.FomModule_CompressedModule:
			unpacked[i], err = unzip(form.CompressedModule, room)
		case *pb.FomModule_Url:
			return nil, Throw("CouldNotOpenFOM", "the federate could not read %q, and the server opens no file or URL: give the path of a file on the federate's machine", form.Url)
		default:
			return nil, Throw("CouldNotOpenFOM", "module %d is empty", i+1)
		}
		if room -= len(unpacked[i].Content); room < 0 {
			err = fmt.Errorf("the modules are over the limit of %d MiB", maxModules>>20)
		}
		if err != nil {
			return nil, Throw("ErrorReadingFOM", "module %d: %v", i+1, err)
		}
	}
	return unpacked, nil
}

// unzip stops one byte past the limit.
func unzip(data []byte, limit int) (model.File, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return model.File{}, err
	}
	if len(archive.File) != 1 {
		return model.File{}, fmt.Errorf("its ZIP archive holds %d files instead of one", len(archive.File))
	}
	file, err := archive.File[0].Open()
	if err != nil {
		return model.File{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	return model.File{Name: archive.File[0].Name, Content: content}, err
}
