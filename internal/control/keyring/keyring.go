// Package keyring opens the stored secrets, and says what each worker is sent of those and of the revocations.
package keyring

import (
	"crypto/sha256"
	"fmt"

	"tappet/internal/pki/seal"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
)

// Keyring is immutable. Its zero value is that of a store with no secret and no revocation.
type Keyring struct {
	// ID changes with all that a worker may be sent. It is empty if that is nothing.
	ID      string
	Revoked spec.Revocations
	// Problem says which secrets this control plane cannot open.
	Problem string
	secrets map[string]spec.Secret
}

// Open leaves out the secrets that the key does not open. Workers then keep the values that they have.
func Open(records access.Records, file seal.KeyFile) Keyring {
	k := Keyring{Revoked: records.Revoked, secrets: map[string]spec.Secret{}}
	if len(records.Secrets)+len(records.Revoked) == 0 {
		return k
	}
	id := sha256.New()
	fmt.Fprint(id, records.Revoked)
	keys, keyErr := file.Load()
	for _, stored := range records.Secrets {
		secret := spec.Secret{ID: stored.ID(), Version: stored.Changed.UnixNano()}
		err := keyErr
		if err == nil {
			secret.Value, err = keys.Open(stored.Sealed)
		}
		if err != nil {
			k.Problem = fmt.Sprintf("cannot open the secret %s, and perhaps others: %v", secret.ID, err)
			continue
		}
		k.secrets[secret.ID] = secret
		fmt.Fprintln(id, secret.ID, secret.Version)
	}
	k.ID = fmt.Sprintf("%x", id.Sum(nil))
	return k
}

// Secrets returns those with these ids that could be opened.
func (k Keyring) Secrets(ids []string) (secrets []spec.Secret) {
	for _, id := range ids {
		if secret, found := k.secrets[id]; found {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}
