// Package access says who may do what through the admin API, and holds the records that a rollback must not undo:
// tokens, secrets and revocations.
package access

import (
	"fmt"
	"slices"

	"tappet/internal/spec"
)

// Role is how much a token may do. Each includes those before it in Roles.
type Role string

// docs/reference/projects.md says what each may do.
const (
	Metrics Role = "metrics"
	Read    Role = "read"
	Deploy  Role = "deploy"
	Operate Role = "operate"
	Admin   Role = "admin"
)

// Roles lists them, weakest first.
var Roles = []Role{Metrics, Read, Deploy, Operate, Admin}

// Includes is false if either is no role.
func (r Role) Includes(other Role) bool {
	needed := slices.Index(Roles, other)
	return needed >= 0 && slices.Index(Roles, r) >= needed
}

// The names of principals that are no stored token.
const (
	// Anonymous makes every request to a control plane that was started without a token.
	Anonymous = "anonymous"
	// StartToken holds the token that the control plane was started with.
	StartToken = "token"
)

// Principal is who makes an admin request. Nothing that the client claims is in it.
type Principal struct {
	Name string `json:"name"`
	// Subject is who an OIDC issuer says it is.
	Subject string `json:"subject,omitempty"`
	Role    Role   `json:"role"`
	// Project confines it to one project. Without one, it has its role in all.
	Project string `json:"project,omitempty"`
}

func (p Principal) String() string {
	if p.Subject == "" {
		return p.Name
	}
	return fmt.Sprintf("%s (%.200s)", p.Name, p.Subject)
}

// Sees reports whether the principal's role holds in a project. The empty name is the main project's.
func (p Principal) Sees(project string) bool {
	return p.Project == "" || p.Project == project || p.Project == spec.MainProject && project == ""
}
