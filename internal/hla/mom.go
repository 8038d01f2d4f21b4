package hla

import (
	"github.com/alsp/alsp/internal/fedpro"
	"github.com/alsp/alsp/internal/fedpro/pb"
	"github.com/alsp/alsp/model"
)

type mom struct{}

func standardMIM() *model.Model { return emptyModel }

// onStarted runs when the federate's core has started.
func (f *federate) onStarted() {}

// reportCall follows every call of a joined federate.
func (f *federate) reportCall(fedpro.Call, pb.Message, error) {}

// reportLoss precedes the resignation of a federate whose session has ended.
func (f *federate) reportLoss(error) {}

func (f *federate) countCallback(pb.Message)         {}
func (f *federate) countUpdate(*instance, transport) {}

// manage sees every interaction that is about to be sent, and reports whether it was one for the RTI.
func (f *federate) manage(*class, *pb.ParameterHandleValueMap) (bool, error) { return false, nil }

// provideManaged sees every request of ours for an update of an object or a class.
func (f *federate) provideManaged(handle, []*attribute) {}

func (f *federate) subscribesToServiceReports() bool { return false }

// maySubscribe throws FederateServiceInvocationsAreBeingReportedViaMOM.
func (f *federate) maySubscribe(*class) error { return nil }
