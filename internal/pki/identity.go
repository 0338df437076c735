// Package pki makes and checks the certificates with which Tappet's roles know each other.
package pki

import (
	"crypto/x509"
	"errors"
	"slices"

	"tappet/internal/spec"
)

// IdentityOf reads the identity in a certificate.
func IdentityOf(cert *x509.Certificate) (spec.Identity, error) {
	for _, uri := range cert.URIs {
		if uri.Scheme == spec.IdentityScheme && slices.Contains(spec.Roles, spec.Role(uri.Host)) {
			query := uri.Query()
			return spec.Identity{
				Role: spec.Role(uri.Host), Label: query.Get("label"), Zone: query.Get("zone"), Sets: query["set"],
			}, nil
		}
	}
	return spec.Identity{}, errors.New(`the certificate names no Tappet role: make one with "tappet certs issue"`)
}
