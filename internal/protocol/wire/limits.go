package wire

import "time"

// A call may have so many headers, of so many bytes with its target. Those that we add count.
const (
	MaxHeaders     = 1000
	MaxHeadersSize = 96 << 10
)

// MaxOfferBytes replaces MaxHeaderBytes in an invoker. It is above all that a gateway passes on, so that a call which
// is over its limits gets an error with the cause.
const MaxOfferBytes = 1 << 20

// These limits hold for every HTTP server of ours, so that a slow client cannot hold one for ever.
const (
	MaxHeaderBytes = 128 << 10
	HeaderTimeout  = 30 * time.Second
	BodyTimeout    = 5 * time.Minute
	// IdleTimeout is above the proxies' own, so that we never close a connection just as one of them uses it.
	IdleTimeout = 3 * time.Minute
)
