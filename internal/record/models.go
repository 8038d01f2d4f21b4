package record

import (
	"bytes"
	"slices"

	"github.com/alsp/alsp/model"
)

// models are those that the journals have brought, and their union.
type models struct {
	merged *model.Model
	known  []knownModel
}

type knownModel struct {
	form []byte
	*model.Model
}

func emptyModel() *model.Model { return model.MustParse("name: recording") }

func (m *models) union() *model.Model {
	if m.merged == nil {
		return emptyModel()
	}
	return m.merged
}

func (m *models) add(form []byte) (*model.Model, error) {
	if i := slices.IndexFunc(m.known, func(k knownModel) bool { return bytes.Equal(k.form, form) }); i >= 0 {
		return m.known[i].Model, nil
	}
	added, err := model.Unmarshal(form)
	if err != nil {
		return nil, err
	}
	merged := added
	if m.merged != nil {
		if merged, err = m.merged.Extend(added); err != nil {
			return nil, err
		}
	}
	m.merged, m.known = merged, append(m.known, knownModel{bytes.Clone(form), added})
	return added, nil
}
