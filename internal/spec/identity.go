package spec

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Role is the part that a process plays.
type Role string

// A gateway takes calls from clients, a controller relays them within a zone, and a worker runs them.
// The control plane configures those three.
const (
	RoleControl    Role = "control"
	RoleGateway    Role = "gateway"
	RoleController Role = "controller"
	RoleWorker     Role = "worker"
)

// Roles lists them all.
var Roles = []Role{RoleControl, RoleGateway, RoleController, RoleWorker}

// Identity is what a certificate vouches for.
type Identity struct {
	Role  Role
	Label string
	Zone  string
	Sets  []string
}

// Identity returns what the certificate of a member with this profile must vouch for.
func (p Profile) Identity(role Role) Identity {
	return Identity{Role: role, Label: p.Label, Zone: p.Zone, Sets: p.Sets}
}

// IdentityScheme is the scheme of the URI that holds an Identity in a certificate.
const IdentityScheme = "tappet"

// URIPrefix starts the URI in every certificate of the role.
func (r Role) URIPrefix() string { return IdentityScheme + "://" + string(r) + "/" }

// String is the identity as the URI in its certificate. Equal identities give equal text.
func (id Identity) String() string {
	query := url.Values{"label": {id.Label}, "set": slices.Compact(slices.Sorted(slices.Values(id.Sets)))}
	if id.Zone != "" {
		query.Set("zone", id.Zone)
	}
	return id.Role.URIPrefix() + "?" + query.Encode()
}

// ServerName is a DNS name that stands for the whole identity. A proxy asks for the name of what discovery
// told it, so a worker that registers with a zone or set that its certificate lacks is never sent a call.
func (id Identity) ServerName() string {
	sum := sha256.Sum256([]byte(id.String()))
	return fmt.Sprintf("%x.%s.tappet", sum[:16], id.Role)
}

// Describe says the identity in words.
func (id Identity) Describe() string {
	text := fmt.Sprintf("%s %q", id.Role, id.Label)
	if id.Zone != "" {
		text += fmt.Sprintf(" in zone %q", id.Zone)
	}
	if len(id.Sets) > 0 {
		text += fmt.Sprintf(" with sets %q", strings.Join(id.Sets, ","))
	}
	return text
}

// Vouches returns an error unless claim is exactly this identity.
func (id Identity) Vouches(claim Identity) error {
	if id.String() != claim.String() {
		return fmt.Errorf("the certificate is for %s, not for %s", id.Describe(), claim.Describe())
	}
	return nil
}
