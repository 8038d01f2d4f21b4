package model

import (
	"fmt"
	"sync"
)

// objectType is the name under which `object` appears in a FOM.
const objectType = "ALSPobjectId"

// shortNames gives the standard type behind each built-in type of YAML models.
var shortNames = map[string]string{
	"bool": "HLAboolean", "int16": "HLAinteger16BE", "int32": "HLAinteger32BE", "int64": "HLAinteger64BE",
	"float32": "HLAfloat32BE", "float64": "HLAfloat64BE", "string": "HLAunicodeString",
	"bytes": "HLAopaqueData", "object": objectType,
}

// builtins are the types that a model may use without declaring them.
var builtins = sync.OnceValue(func() map[string]*typeDecl {
	all := map[string]*typeDecl{}
	add := func(d typeDecl, names ...string) {
		for _, name := range names {
			named := d
			named.name = name
			all[name] = &named
		}
	}
	for _, order := range []string{"BE", "LE"} {
		number := func(stem string, kind TypeKind, bits int) {
			add(typeDecl{kind: kind, bits: bits, littleEndian: order == "LE"}, fmt.Sprint(stem, bits, order))
		}
		for _, bits := range []int{16, 32, 64} {
			number("HLAinteger", KindInt, bits)
			number("HLAunsignedInteger", KindUint, bits)
		}
		number("HLAfloat", KindFloat, 32)
		number("HLAfloat", KindFloat, 64)
		add(typeDecl{kind: KindUint, bits: 16, littleEndian: order == "LE"}, "HLAoctetPair"+order)
	}
	add(typeDecl{kind: KindUint, bits: 8}, "HLAoctet", "HLAbyte")
	add(typeDecl{kind: KindChar, bits: 8}, "HLAASCIIchar")
	add(typeDecl{kind: KindChar, bits: 16}, "HLAunicodeChar")
	add(typeDecl{form: aliasForm, base: "HLAinteger64BE"}, "HLAinteger64Time")
	add(typeDecl{form: aliasForm, base: "HLAfloat64BE"}, "HLAfloat64Time")
	add(typeDecl{form: aliasForm, base: "HLAinteger32BE"}, "HLAcount", "HLAseconds", "HLAmsec", "HLAindex")
	add(typeDecl{form: enumForm, base: "HLAinteger32BE", enumerators: []enumeratorDecl{
		{Enumerator: Enumerator{"HLAfalse", 0}}, {Enumerator: Enumerator{"HLAtrue", 1}},
	}}, "HLAboolean")
	add(listOf("HLAASCIIchar"), "HLAASCIIstring")
	add(listOf("HLAunicodeChar"), "HLAunicodeString", "HLAtransportationName", "HLAupdateRateName", objectType)
	add(listOf("HLAbyte"), "HLAopaqueData", "HLAhandle", "HLAlogicalTime", "HLAtimeInterval")
	add(typeDecl{kind: KindRaw}, "HLAtoken") // it has no value
	return all
})

func listOf(element string) typeDecl {
	return typeDecl{form: arrayForm, base: element, encoding: "HLAvariableArray", cardinality: "Dynamic"}
}
