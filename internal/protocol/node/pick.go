package node

import (
	"strconv"

	"tappet/policy"
)

// PickTree is a part of a plan whose order the picker settles for each call: a unit, or a group of parts.
type PickTree struct {
	// Unit numbers a walk, from 1, and Workers are those in it.
	Unit    int      `json:"unit,omitempty"`
	Workers []string `json:"workers,omitempty"`

	Strategy policy.Strategy `json:"strategy,omitempty"`
	Children []*PickTree     `json:"children,omitempty"`
	Weight   int             `json:"weight,omitempty"`
}

// What a gateway's Envoy and its supervisor agree on.
const (
	// PickKey is the gRPC metadata that names a call's PickTree, and PickMetadata is where the answer goes.
	PickKey      = "x-tappet-pick"
	PickMetadata = "tappet.order"
	// LastGroup ends every answer.
	LastGroup = "end"

	// These are sockets in Envoy's working directory. Envoy listens on StepsSocket, and the supervisor on the others.
	PickerSocket = "picker.sock"
	ChainsSocket = "chains.sock"
	QueueSocket  = "queue.sock"
	StepsSocket  = "steps.sock"
)

// Group names a unit in a call's first round or its second.
func Group(unit int, second bool) string {
	if second {
		return "again-" + strconv.Itoa(unit)
	}
	return strconv.Itoa(unit)
}
