package wire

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
	Timeout        = Failure{"timeout", 504}
)

// Failures lists them all.
var Failures = []Failure{
	BadRequest, UnknownTag, TagConflict, Unauthenticated, Forbidden, RateLimited, UnknownFunction, TooLarge, NoWorker, Overloaded,
	FunctionFailed, ConnectionLost, Timeout,
}

// ErrorBody is the JSON body of a Failure.
type ErrorBody struct {
	Error   string `json:"error"`
	Message string `json:"message"`
}
