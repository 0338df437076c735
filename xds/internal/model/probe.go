package model

import "strings"

// probeSuffix marks the endpoint through which a gateway tests whether a controller is dead.
// It gives that endpoint's cluster another name, and so ejections of its own.
const probeSuffix = "?"

func probeLabel(controller string) string { return controller + probeSuffix }

// MemberLabel returns the label of the controller behind an endpoint's label, which may be a probe's.
func MemberLabel(endpoint string) string { return strings.TrimSuffix(endpoint, probeSuffix) }
