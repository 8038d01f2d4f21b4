package hla

import (
	"bytes"
	"encoding/xml"
	"slices"
	"sync"

	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

// moduleReader remembers the last FOM that it has read. Federates mostly send the same one, to create and again to join.
type moduleReader struct {
	mu    sync.Mutex
	files []model.File
	parse func() (*model.Model, error)
}

func (r *moduleReader) read(modules []*pb.FomModule) (*model.Model, error) {
	files, err := fedpro.Unpack(modules...)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, throw("InvalidFOM", "give at least one FOM module")
	}
	r.mu.Lock()
	if !slices.EqualFunc(files, r.files, func(a, b model.File) bool { return a.Name == b.Name && bytes.Equal(a.Content, b.Content) }) {
		r.files, r.parse = files, sync.OnceValues(func() (*model.Model, error) { return mergeModules(files) })
	}
	parse := r.parse
	r.mu.Unlock()
	return parse()
}

// mergeModules reads each module alone only to tell a broken one from a conflict.
func mergeModules(files []model.File) (*model.Model, error) {
	fom, err := model.ParseFiles(files...)
	if err == nil {
		return fom, nil
	}
	for _, file := range files {
		switch _, err := model.ParseFiles(file); {
		case err == nil:
		case xml.Unmarshal(file.Content, new(struct{})) == nil:
			return nil, throw("InvalidFOM", "%v", err)
		default:
			return nil, throw("ErrorReadingFOM", "%v", err)
		}
	}
	return nil, throw("InconsistentFOM", "%v", err)
}
