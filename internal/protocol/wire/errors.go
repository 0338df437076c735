package wire

import (
	"encoding/json"
	"net/http"
	"slices"
)

// Failure is one of Tappet's own errors.
type Failure struct {
	Code   string
	Status int
}

// After these, nothing has run.
var (
	BadRequest      = Failure{"bad_request", 400}
	UnknownTag      = Failure{"unknown_tag", 400}
	TagConflict     = Failure{"tag_conflict", 400}
	Unauthenticated = Failure{"unauthenticated", 401}
	Forbidden       = Failure{"forbidden", 403}
	RateLimited     = Failure{"rate_limited", 429}
	UnknownFunction = Failure{"unknown_function", 404}
	TooLarge        = Failure{"too_large", 413}
	NoWorker        = Failure{"no_worker", 503}
	Overloaded      = Failure{"overloaded", 503}
)

// After these, the call may have run.
var (
	FunctionFailed = Failure{"function_failed", 502}
	ConnectionLost = Failure{"connection_lost", 502}
	StepFailed     = Failure{"step_failed", 502}
	Timeout        = Failure{"timeout", 504}
)

// These come from a gateway's queue, and never end a synchronous call.
var (
	FullQueue     = Failure{"queue_full", 503}
	QueueDown     = Failure{"queue_unavailable", 503}
	UnknownCall   = Failure{"unknown_call", 404}
	HeldElsewhere = Failure{"held_elsewhere", 421}
	WrongState    = Failure{"wrong_state", 409}
	NoResult      = Failure{"no_result", 410}
)

// QueueFailures lists those.
var QueueFailures = []Failure{FullQueue, QueueDown, UnknownCall, HeldElsewhere, WrongState, NoResult}

// Failures lists those of synchronous calls.
var Failures = []Failure{
	BadRequest,
	UnknownTag,
	TagConflict,
	Unauthenticated,
	Forbidden,
	RateLimited,
	UnknownFunction,
	TooLarge,
	NoWorker,
	Overloaded,
	FunctionFailed,
	ConnectionLost,
	StepFailed,
	Timeout,
}

// IsObstacle reports whether an error says that nothing ran, for a reason that may pass. A queued call then waits.
func IsObstacle(code string) bool {
	obstacles := []Failure{NoWorker, Overloaded, UnknownFunction, UnknownTag, TagConflict, Forbidden}
	return slices.ContainsFunc(obstacles, func(f Failure) bool { return f.Code == code })
}

// OverMaxUpload is the message of TooLarge for a stream.
const OverMaxUpload = "the request body is larger than the function's max_upload; the call may have begun"

// ErrorBody is the JSON body of a Failure.
type ErrorBody struct {
	Error   string `json:"error"`
	Message string `json:"message"`
}

// Answer is Write in the form that the request's client understands.
func (f Failure) Answer(w http.ResponseWriter, r *http.Request, message string) {
	if IsGRPC(r.Header) {
		f.writeStatus(w, message)
	} else {
		f.Write(w, message)
	}
}

// Write answers a call with the failure.
func (f Failure) Write(w http.ResponseWriter, message string) {
	f.WriteBody(w, ErrorBody{f.Code, message})
}

// WriteBody is Write for a body that has more than an ErrorBody.
func (f Failure) WriteBody(w http.ResponseWriter, body any) {
	w.Header().Set(ErrorHeader, f.Code)
	w.Header().Set("Content-Type", "application/json")
	if f.Status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(f.Status)
	_ = json.NewEncoder(w).Encode(body)
}
