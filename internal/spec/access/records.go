package access

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"tappet/internal/spec"
)

// Records are stored beside the releases, so that a rollback leaves them as they are.
type Records struct {
	Tokens  []Token  `json:"tokens,omitempty"`
	Secrets []Secret `json:"secrets,omitempty"`
	// RevokedKeys has the digests of gateway keys.
	RevokedKeys []string         `json:"revoked_keys,omitempty"`
	Invitations []Invitation     `json:"invitations,omitempty"`
	Revoked     spec.Revocations `json:"revoked,omitempty"`
}

// Secret is encrypted with a key that only control planes have.
type Secret struct {
	Project string    `json:"project"`
	Name    string    `json:"name"`
	Changed time.Time `json:"changed"`
	By      string    `json:"by"`
	// Key is the public half of the key that opens Sealed.
	Key    string `json:"key,omitempty"`
	Sealed []byte `json:"sealed,omitempty"`
}

// ID is how functions and workers know the secret.
func (s Secret) ID() string { return spec.SecretID(s.Project, s.Name) }

// Invitation lets one machine get a certificate.
type Invitation struct {
	Hash    string    `json:"hash,omitempty"`
	Role    spec.Role `json:"role"`
	Label   string    `json:"label"`
	Zone    string    `json:"zone,omitempty"`
	Sets    []string  `json:"sets,omitempty"`
	Expires time.Time `json:"expires"`
	// UsedBy is the hash of the machine's public key. That machine may ask again, in case it never got the answer.
	UsedBy string `json:"used_by,omitempty"`
}

// Identity is what the certificate will vouch for.
func (i Invitation) Identity() spec.Identity {
	return spec.Identity{Role: i.Role, Label: i.Label, Zone: i.Zone, Sets: i.Sets}
}

// Clone returns a copy with lists of its own, which are nil if they are empty. Nobody changes what their items point
// to.
func (r Records) Clone() Records {
	return Records{
		Tokens:      slices.Concat(r.Tokens),
		Secrets:     slices.Concat(r.Secrets),
		RevokedKeys: slices.Concat(r.RevokedKeys),
		Invitations: slices.Concat(r.Invitations),
		Revoked:     slices.Concat(r.Revoked),
	}
}

// IsZero reports whether there are none.
func (r Records) IsZero() bool {
	return len(r.Tokens)+len(r.Secrets)+len(r.RevokedKeys)+len(r.Invitations)+len(r.Revoked) == 0
}

// FindSecret returns the place of the secret with an ID, or -1.
func (r Records) FindSecret(id string) int {
	return slices.IndexFunc(r.Secrets, func(s Secret) bool { return s.ID() == id })
}

// FindToken returns the place of the token with a name, or -1.
func (r Records) FindToken(name string) int {
	return slices.IndexFunc(r.Tokens, func(t Token) bool { return t.Name == name })
}

const (
	// MaxSecret bounds one secret, and MaxProjectSecrets those of one project as they are stored.
	MaxSecret, MaxProjectSecrets = 32 << 10, 96 << 10
	// maxRecords leaves room for revocations in one value of Consul, which are never refused.
	maxRecords = 288 << 10
)

// CheckSize says why no more can be stored.
func (r Records) CheckSize() error {
	// These are our own plain types, which always encode.
	text, _ := json.Marshal(r)
	if len(text) > maxRecords {
		return fmt.Errorf("tokens, secrets and invitations may take %d KiB together: remove some first", maxRecords>>10)
	}
	return nil
}

// Restored returns the records after a backup's have been added. Nothing that was revoked comes back: a backup's
// tokens are taken only by a store that has no records of its own.
func (r Records) Restored(backup Records) Records {
	backup.Invitations = nil
	if r.IsZero() {
		return backup.Clone()
	}
	r = r.Clone()
	for _, secret := range backup.Secrets {
		if r.FindSecret(secret.ID()) < 0 {
			r.Secrets = append(r.Secrets, secret)
		}
	}
	r.RevokedKeys = slices.Compact(slices.Sorted(slices.Values(append(r.RevokedKeys, backup.RevokedKeys...))))
	r.Revoked = r.Revoked.Union(backup.Revoked)
	return r
}
