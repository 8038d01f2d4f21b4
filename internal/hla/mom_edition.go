package hla

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/alsp/alsp/model"
)

// HLA 4 encodes four types of the MOM differently from HLA Evolved, and both kinds of federate may share a federation.
// So values travel in the older encoding, and are translated to and from each HLA 4 federate.

// olderBy is what to add to an enumerator of HLA 4.
var olderBy = map[string]int32{"HLAresignAction": 1, "HLAorderType": -1}

func shifted(data []byte, by int32) []byte {
	if len(data) != 4 || by == 0 {
		return data
	}
	return binary.BigEndian.AppendUint32(nil, binary.BigEndian.Uint32(data)+uint32(by))
}

func encodedHandle(t int) []byte {
	data := transportHandles[t].GetData()
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
}

// fromEdition translates what the federate sends. What it cannot is left for the reader to refuse.
func (f *federate) fromEdition(c *class, a *attribute, data []byte) []byte {
	if !c.managing || f.evolved {
		return data
	}
	t := c.Attributes[a.slot].Type
	for i, name := range transportNames {
		if t.Name == "HLAtransportationName" && slices.Equal(data, encodedHandle(i)) {
			data, _ = t.Append(nil, name) // any text fits
		}
	}
	return shifted(data, olderBy[t.Name])
}

// toEdition translates what the federate gets.
func (f *federate) toEdition(c *class, a *attribute, data []byte) []byte {
	if !c.managing || f.evolved {
		return data
	}
	var name string
	var texts []string
	switch t := c.Attributes[a.slot].Type; {
	case t.Name == "HLAtransportationName" && t.Decode(data, &name) == nil && slices.Contains(transportNames[:], name):
		return encodedHandle(slices.Index(transportNames[:], name))
	case t.Name == "HLAargumentList" && t.Decode(data, &texts) == nil:
		return encodeArguments(f.managerKind(serviceReportOf).Class, texts)
	default:
		return shifted(data, -olderBy[t.Name])
	}
}

// argumentRecord makes an HLAargument of "name: value". Whatever the value stands for, its type is String.
func argumentRecord(text string) values {
	const typeNull, typeString = 34, 53
	name, value, found := strings.Cut(text, ": ")
	return values{"HLAargumentType": map[bool]int{false: typeNull, true: typeString}[found], "HLAargumentName": name, "HLAargumentValue": value}
}

func encodeArguments(report *model.Class, texts []string) []byte {
	slot, _ := report.Slot("HLAreturnedArgument") // it is built in
	list := binary.BigEndian.AppendUint32(nil, uint32(len(texts)))
	for _, text := range texts {
		record, _ := report.Attributes[slot].Type.Append(nil, argumentRecord(text))
		list = append(append(list, make([]byte, -len(list)&3)...), record...)
	}
	return list
}
