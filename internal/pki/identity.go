// Package pki makes and checks the certificates with which Tappet's roles know each other.
package pki

import (
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// Role is the part that a process plays.
type Role string

// The roles.
const (
	Control    Role = "control"
	Gateway    Role = "gateway"
	Controller Role = "controller"
	Worker     Role = "worker"
)

// Roles lists them all.
var Roles = []Role{Control, Gateway, Controller, Worker}

// Identity is what a certificate vouches for.
type Identity struct {
	Role  Role
	Label string
	Zone  string
	Sets  []string
}

const scheme = "tappet"

// URIPrefix starts the URI in every certificate of the role.
func (r Role) URIPrefix() string { return scheme + "://" + string(r) + "/" }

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

// IdentityOf reads the identity in a certificate.
func IdentityOf(cert *x509.Certificate) (Identity, error) {
	for _, uri := range cert.URIs {
		if uri.Scheme == scheme && slices.Contains(Roles, Role(uri.Host)) {
			query := uri.Query()
			return Identity{Role(uri.Host), query.Get("label"), query.Get("zone"), query["set"]}, nil
		}
	}
	return Identity{}, errors.New(`the certificate names no Tappet role: make one with "tappet certs issue"`)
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
