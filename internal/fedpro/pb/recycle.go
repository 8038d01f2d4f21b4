package pb

// Recycle lets the memory of a received update, interaction or advance of time serve a later one, and ignores other
// messages. It is optional. Nothing that the message refers to, byte slices included, may be used afterwards.
//
// It empties the parts where they are, because the generated code would send each through a pool of its own, which
// costs more than decoding it.
func Recycle(message Message) {
	switch m := message.(type) {
	case *UpdateAttributeValuesRequest:
		m.UserSuppliedTag = emptyUpdate(m.ObjectInstance, m.AttributeValues, m.UserSuppliedTag)
		m.unknownFields = nil
		vtprotoPool_UpdateAttributeValuesRequest.Put(m)
	case *UpdateAttributeValuesWithTimeRequest:
		m.UserSuppliedTag = emptyUpdate(m.ObjectInstance, m.AttributeValues, m.UserSuppliedTag)
		m.Time.empty()
		m.unknownFields = nil
		vtprotoPool_UpdateAttributeValuesWithTimeRequest.Put(m)
	case *ReflectAttributeValues:
		m.UserSuppliedTag, m.OptionalSentRegions = emptyUpdate(m.ObjectInstance, m.AttributeValues, m.UserSuppliedTag), nil
		emptyOrigin(m.TransportationType, m.ProducingFederate)
		m.unknownFields = nil
		vtprotoPool_ReflectAttributeValues.Put(m)
	case *ReflectAttributeValuesWithTime:
		m.UserSuppliedTag, m.OptionalSentRegions = emptyUpdate(m.ObjectInstance, m.AttributeValues, m.UserSuppliedTag), nil
		emptyOrigin(m.TransportationType, m.ProducingFederate)
		m.Time.empty()
		m.OptionalRetraction.ReturnToVTPool()
		m.SentOrderType, m.ReceivedOrderType, m.OptionalRetraction = 0, 0, nil
		m.unknownFields = nil
		vtprotoPool_ReflectAttributeValuesWithTime.Put(m)
	case interface{ ReturnToVTPool() }:
		m.ReturnToVTPool()
	}
}

func emptyUpdate(object *ObjectInstanceHandle, values *AttributeHandleValueMap, tag []byte) []byte {
	if object != nil {
		object.Data, object.unknownFields = object.Data[:0], nil
	}
	for _, pair := range values.GetAttributeHandleValue() {
		if pair.Value, pair.unknownFields = pair.Value[:0], nil; pair.AttributeHandle != nil {
			pair.AttributeHandle.Data, pair.AttributeHandle.unknownFields = pair.AttributeHandle.Data[:0], nil
		}
	}
	if values != nil {
		values.AttributeHandleValue, values.unknownFields = values.AttributeHandleValue[:0], nil
	}
	return tag[:0]
}

func emptyOrigin(transportation *TransportationTypeHandle, federate *FederateHandle) {
	if transportation != nil {
		transportation.Data, transportation.unknownFields = transportation.Data[:0], nil
	}
	if federate != nil {
		federate.Data, federate.unknownFields = federate.Data[:0], nil
	}
}

func (t *LogicalTime) empty() {
	if t != nil {
		t.Data, t.unknownFields = t.Data[:0], nil
	}
}
