package wire

import "time"

// These limits hold for every HTTP server of ours, so that a slow client cannot hold one for ever.
const (
	MaxHeaderBytes = 256 << 10
	HeaderTimeout  = 30 * time.Second
	BodyTimeout    = 5 * time.Minute
	// IdleTimeout is above the proxies' own, so that we never close a connection just as one of them uses it.
	IdleTimeout = 3 * time.Minute
)
