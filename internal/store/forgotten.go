package store

import (
	"time"

	"tappet/internal/spec"
)

// Forgotten keeps a dead member out of the topology while discovery still lists it.
type Forgotten struct {
	Role    spec.Role `json:"role"`
	Label   string    `json:"label"`
	Address string    `json:"address"`
	At      time.Time `json:"at"`
}

// Equal reports whether both come from one request.
func (f Forgotten) Equal(other Forgotten) bool {
	return f.Role == other.Role && f.Label == other.Label && f.Address == other.Address && f.At.Equal(other.At)
}
