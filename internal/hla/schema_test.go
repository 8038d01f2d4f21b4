package hla

import (
	"fmt"
	"testing"

	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

// Modules that give Car, or Vehicle, one more attribute.
const (
	onCar = `<objectModel><objects><objectClass><name>HLAobjectRoot</name><objectClass><name>Vehicle</name><objectClass><name>Car</name>
		<attribute><name>%s</name></attribute></objectClass></objectClass></objectClass></objects></objectModel>`
	onVehicle = `<objectModel><objects><objectClass><name>HLAobjectRoot</name><objectClass><name>Vehicle</name>
		<attribute><name>%s</name></attribute></objectClass></objectClass></objects></objectModel>`
)

// extended runs a test with all the modules there from the start, and with the last brought by a later federate.
func extended(t *testing.T, more []string, test func(a, b *user)) {
	for _, late := range []bool{false, true} {
		t.Run(fmt.Sprint("late=", late), func(t *testing.T) {
			w, all := emptyWorld(t), append([]string{trafficXML}, more...)
			first := all
			if late {
				first = all[:len(all)-1]
			}
			w.connect().must("createFederationExecutionWithModules", "Traffic", modules(first...))
			a, b := w.join("a"), w.another().join("b")
			w.connect().must("joinFederationExecutionWithModules", "test", "Traffic", modules(all...))
			a.quiet()
			b.quiet()
			test(a, b)
		})
	}
}

func (u *user) ofVehicle(name string) *pb.AttributeHandleSet {
	return &pb.AttributeHandleSet{AttributeHandle: []*pb.AttributeHandle{result[*pb.AttributeHandle](u, "getAttributeHandle", u.class("Vehicle"), name)}}
}

// The model calls the privilege to delete "id" too, in the classes that have no attribute of that name.
func TestAnAttributeCalledIDIsNotThePrivilegeToDelete(t *testing.T) {
	extended(t, []string{fmt.Sprintf(onCar, model.Identifier)}, func(a, b *user) {
		privilege := b.ofVehicle(model.PrivilegeToDelete)
		b.must("publishObjectClassAttributes", b.class("Vehicle"), b.attributes("speed"))
		b.follow("Vehicle", "speed")
		a.must("publishObjectClassAttributes", a.class("Car"), a.attributes("id"))
		car := a.car()
		b.gets("discoverObjectInstance", car, b.class("Vehicle"))
		b.returns(false, "isAttributeOwnedByFederate", car, privilege.AttributeHandle[0])
		b.must("attributeOwnershipAcquisition", car, privilege)
		a.gets("requestAttributeOwnershipRelease", car, privilege)
		a.must("unconditionalAttributeOwnershipDivestiture", car, privilege)
		b.gets("attributeOwnershipAcquisitionNotification", car, privilege)
		a.owns(true, car, "id")
		b.must("deleteObjectInstance", car)
		a.gets("removeObjectInstance", car)

		a.must("unpublishObjectClassAttributes", a.class("Car"), privilege)
		car = result[*pb.ObjectInstanceHandle](a, "registerObjectInstance", a.class("Car"))
		a.owns(true, car, "id")
		a.owns(false, car, model.PrivilegeToDelete)
	})
}

func TestAnAttributeThatAClassDeclaresAfterItsSubclassIsTheSame(t *testing.T) {
	extended(t, []string{fmt.Sprintf(onCar, "colour"), fmt.Sprintf(onVehicle, "colour")}, func(a, b *user) {
		colour := b.ofVehicle("colour")
		b.must("subscribeObjectClassAttributes", b.class("Vehicle"), colour)
		b.quiet()
		a.must("publishObjectClassAttributes", a.class("Car"), a.attributes("colour"))
		car := a.car()
		b.gets("discoverObjectInstance", car, b.class("Vehicle"))
		b.returns(false, "isAttributeOwnedByFederate", car, colour.AttributeHandle[0])
		a.must("updateAttributeValues", car, a.values("colour=red"))
		b.gets("reflectAttributeValues", car, &pb.AttributeHandleValueMap{
			AttributeHandleValue: []*pb.AttributeHandleValue{{AttributeHandle: colour.AttributeHandle[0], Value: []byte("red")}}})
	})
}
