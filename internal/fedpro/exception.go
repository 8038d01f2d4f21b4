package fedpro

import (
	"errors"
	"fmt"
	"strings"

	"github.com/alsp/alsp/internal/fedpro/pb"
)

const internalError = "RTIinternalError"

// Exception is an HLA exception. With errors.Is, two of the same name are equal.
type Exception struct {
	// Name is the class name in HLA 4, such as NameNotFound.
	Name    string
	Details string
}

// Throw returns an Exception.
func Throw(name, format string, args ...any) error {
	return &Exception{name, fmt.Sprintf(format, args...)}
}

// ExceptionName returns the name of the Exception in err, or "".
func ExceptionName(err error) string {
	if e, ok := errors.AsType[*Exception](err); ok {
		return e.Name
	}
	return ""
}

// AsException returns the Exception in err, or else err as an RTIinternalError.
func AsException(err error) *Exception {
	if e, ok := errors.AsType[*Exception](err); ok {
		return e
	}
	return &Exception{internalError, err.Error()}
}

func (e *Exception) Error() string { return e.Name + ": " + e.Details }

// Is compares names.
func (e *Exception) Is(target error) bool {
	other, ok := target.(*Exception)
	return ok && other.Name == e.Name
}

// evolvedNames gives the nearest exception that HLA Evolved clients know. They do not say what language they are in,
// and only the C++ one wants CouldNotOpenFDD and ErrorReadingFDD, so it gets RTIinternalError with the same details.
var evolvedNames = map[string]string{
	"InconsistentFOM":                 "InconsistentFDD",
	"InvalidFOM":                      "ErrorReadingFOM",
	"InvalidMIM":                      "ErrorReadingMIM",
	"InvalidTransportationTypeHandle": "InvalidTransportationType",
	"InvalidObjectInstanceHandle":     "ObjectInstanceNotKnown",
	"InvalidCredentials":              "ConnectionFailed",
	"Unauthorized":                    "ConnectionFailed",
}

func exceptionData(err error, evolved bool) *pb.ExceptionData {
	e := AsException(err)
	name, details := e.Name, e.Details
	if older, ok := evolvedNames[name]; ok && evolved {
		name = older
	}
	const maxDetails = 8 << 10 // details quote the federate's own text, which may fill a frame
	details = strings.ToValidUTF8(details[:min(len(details), maxDetails)], "\uFFFD")
	return &pb.ExceptionData{ExceptionName: name, Details: details}
}
