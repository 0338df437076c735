package wire

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// GRPCType starts the content type of every gRPC message.
const GRPCType = "application/grpc"

// IsGRPC reports whether the headers are those of a gRPC request or reply. Those of gRPC-Web are not.
func IsGRPC(header http.Header) bool {
	rest, found := strings.CutPrefix(header.Get("Content-Type"), GRPCType)
	return found && (rest == "" || rest[0] == '+' || rest[0] == ';')
}

// GRPCStatus is the failure's status code in gRPC. Clients retry UNAVAILABLE, so no call that may have run gets that.
func (f Failure) GRPCStatus() int {
	const (
		invalidArgument   = 3
		deadlineExceeded  = 4
		permissionDenied  = 7
		resourceExhausted = 8
		unimplemented     = 12
		internal          = 13
		unavailable       = 14
		unauthenticated   = 16
	)
	switch f.Code {
	case BadRequest.Code, UnknownTag.Code, TagConflict.Code:
		return invalidArgument
	case Timeout.Code:
		return deadlineExceeded
	case Forbidden.Code:
		return permissionDenied
	case RateLimited.Code, TooLarge.Code:
		return resourceExhausted
	case UnknownFunction.Code:
		return unimplemented
	case NoWorker.Code, Overloaded.Code:
		return unavailable
	case Unauthenticated.Code:
		return unauthenticated
	}
	return internal
}

func (f Failure) writeStatus(w http.ResponseWriter, message string) {
	f.setStatus(w.Header(), "", message)
	w.Header().Set("Content-Type", GRPCType)
	w.WriteHeader(http.StatusOK)
}

// EndStream gives the failure in the trailers of a gRPC reply that has begun.
func (f Failure) EndStream(w http.ResponseWriter, message string) {
	f.setStatus(w.Header(), http.TrailerPrefix, message)
}

func (f Failure) setStatus(header http.Header, prefix, message string) {
	header.Set(prefix+ErrorHeader, f.Code)
	header.Set(prefix+"grpc-status", strconv.Itoa(f.GRPCStatus()))
	header.Set(prefix+"grpc-message", url.PathEscape(message))
}

var timeoutUnits = map[byte]time.Duration{
	'H': time.Hour, 'M': time.Minute, 'S': time.Second, 'm': time.Millisecond, 'u': time.Microsecond, 'n': time.Nanosecond,
}

// SpendDeadline takes the time that a call has spent with us off its gRPC deadline, if it has one.
func SpendDeadline(header http.Header, spent time.Duration) {
	// A timeout has at most eight digits. Against one that needs a larger unit, a wait does not matter.
	const longest = 99_999_999 * time.Millisecond
	values := header["Grpc-Timeout"]
	if len(values) != 1 || values[0] == "" || spent < time.Millisecond || !IsGRPC(header) {
		return
	}
	last := len(values[0]) - 1
	unit := timeoutUnits[values[0][last]]
	count, err := strconv.ParseUint(values[0][:last], 10, 32)
	if err != nil || unit == 0 || time.Duration(count) > longest/unit || time.Duration(count)*unit < time.Millisecond {
		return
	}
	left := max(time.Duration(count)*unit-spent, time.Millisecond)
	values[0] = strconv.FormatInt(left.Milliseconds(), 10) + "m"
}
