// Package differential tests that a request which works when sent straight to a server works the same through Tappet,
// and that an unsafe one gets one of Tappet's errors.
//
// A trait is one way in which an exchange departs from a plain GET and its 200. Every trait is tried alone, and then
// in random mixes. design_test.go lists the only differences that may show.
//
//	go test ./e2e/differential -run Same -traits 'Referer|103' -requests 0
//	go test ./e2e/differential -run Same -seed 7 -requests 5000
package differential

import (
	"flag"
	"time"
)

var (
	seed     = flag.Uint64("seed", 1, "decides the random traits and the mixes")
	requests = flag.Int("requests", 300, "how many mixes of traits to try")
	selected = flag.String("traits", "", "try only the traits whose names match this regular expression")
	patience = flag.Duration("patience", 30*time.Second, "how long one exchange may take")
)
