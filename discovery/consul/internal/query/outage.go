package query

import (
	"errors"
	"log/slog"
	"net/url"

	"github.com/hashicorp/consul/api"
)

// Outage logs each kind of failure once, and the recovery.
type Outage struct {
	Log  *slog.Logger
	seen map[int]bool
}

// Note takes the result of each attempt.
func (o *Outage) Note(err error) {
	switch {
	case err == nil && o.seen != nil:
		o.seen = nil
		o.Log.Info("Consul works again")
	case err != nil && !o.seen[kindOf(err)]:
		if o.seen == nil {
			o.seen = map[int]bool{}
		}
		o.seen[kindOf(err)] = true
		o.Log.Warn("cannot use Consul; still trying", "error", err)
	}
}

// kindOf classifies an error, so that a bad token is still logged after a refused connection was.
func kindOf(err error) int {
	const unreachable, unusable = -1, 0
	var status api.StatusError
	switch {
	case errors.As(err, &status):
		return status.Code
	case errors.As(err, new(*url.Error)):
		return unreachable
	}
	return unusable
}
