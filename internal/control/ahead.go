package control

import (
	"context"

	"tappet/xds"
)

// change leads from one generation's configuration to the next.
type change struct{ from, to *xds.Config }

// compileAhead compiles a new release for the proxies while the workers' phase is under way. It returns when ctx ends.
// Changes of topology are left to the streams, since in a burst of those most generations are never served.
func compileAhead(ctx context.Context, applied <-chan change) {
	for {
		select {
		case c := <-applied:
			c.to.CompileAhead(c.from)
		case <-ctx.Done():
			return
		}
	}
}
