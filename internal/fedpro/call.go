package fedpro

import (
	"fmt"
	"strings"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

// Call is a request that needs exactly one answer, from any goroutine and at any time.
type Call struct {
	// Request is one of the requests in pb.Calls, such as *pb.ConnectRequest.
	Request pb.Message
	// Number is its index in pb.Calls.
	Number int
	// Size is its length in bytes.
	Size int
	// More says that another call has already arrived.
	More bool

	session  *Session
	sequence sequence
	frequent bool // an update, an interaction or a request for time
	patient  bool // its answer can wait for company
}

// PipelinedSetting says, among the additional settings of a connect call, that the federate does not wait for the
// answers to updates, interactions and requests for time. They then leave with the next callback, or after
// some milliseconds, which halves the writes and wake-ups of a time step.
const PipelinedSetting = "alsp.pipelined=true"

const evolvedSetting = "API.version=IEEE 1516-2010"

// announces reports whether a call is a connect with that among its additional settings.
func announces(request pb.Message, setting string) bool {
	connect, ok := request.(interface{ GetRtiConfiguration() *pb.RtiConfiguration })
	return ok && strings.Contains(connect.GetRtiConfiguration().GetAdditionalSettings(), setting)
}

func isFrequent(request pb.Message) bool {
	switch request.(type) {
	case *pb.UpdateAttributeValuesRequest, *pb.UpdateAttributeValuesWithTimeRequest,
		*pb.SendInteractionRequest, *pb.SendInteractionWithTimeRequest,
		*pb.TimeAdvanceRequestRequest, *pb.TimeAdvanceRequestAvailableRequest,
		*pb.NextMessageRequestRequest, *pb.NextMessageRequestAvailableRequest:
		return true
	}
	return false
}

// open decodes a call. It deals with a faulty one itself, and returns none.
func (s *Session) open(f frame) Call {
	request, err := calls.decode(f.body())
	call := Call{Request: request.message, Number: request.number, Size: len(f), More: s.inbox.size > 0, session: s, sequence: f.sequence()}
	switch call.frequent = isFrequent(call.Request); {
	case err != nil:
		s.expel(err)
		return Call{}
	case call.Request == nil:
		call.fail(fmt.Errorf("there is no call number %d", call.Number))
	case !call.frequent:
		s.evolved = s.evolved || announces(call.Request, evolvedSetting)
		s.pipelined = s.pipelined || announces(call.Request, PipelinedSetting)
	}
	s.owed += max(len(f), windowBytes/windowCalls)
	if call.patient = s.pipelined && call.frequent && s.owed < windowBytes/4; !call.patient {
		s.owed = 0
	}
	s.attended = true
	return call
}

// Name returns the name of the service, such as updateAttributeValuesWithTime.
func (c Call) Name() string { return pb.Calls[c.Number].Name }

// Answer queues the response, which must be of the call's own response type, or nil for an empty one.
// If err is not nil it is sent instead: an Exception by its name, anything else as RTIinternalError.
func (c Call) Answer(response pb.Message, err error) {
	s := c.session
	s.mu.Lock()
	defer s.mu.Unlock()
	switch answer := (alternative{c.Number + 1, response}); {
	case err != nil:
	case c.patient:
		err = s.sendSoon(kindCallResponse, answer, uint32(c.sequence))
	default:
		err = s.send(kindCallResponse, answer, uint32(c.sequence))
	}
	if err != nil {
		c.fail(err)
	}
}

func (c Call) fail(err error) {
	_ = c.session.send(kindCallResponse, alternative{responseException, exceptionData(err, c.session.evolved)}, uint32(c.sequence))
}
