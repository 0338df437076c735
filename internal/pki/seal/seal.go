// Package seal encrypts secrets at rest, with age. A key file is age's own, so its tools can read what is stored.
package seal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"filippo.io/age"

	"tappet/internal/util/atomicfile"
)

// Keys are those of one file. The first seals, and all open, so that a key can be replaced.
type Keys struct {
	identities []age.Identity
	public     []string
	recipient  age.Recipient
}

// NewKeyFile writes a key to a file that must not exist.
func NewKeyFile(path string) error {
	identity, err := age.GenerateX25519Identity()
	if err != nil {
		return err
	}
	return atomicfile.Create(path, []byte(identity.String()+"\n"), 0o600)
}

// KeyFile says where keys are.
type KeyFile struct {
	Path string
	// MayCreate lets LoadOrCreate make the file. It is false for a key that several machines must share.
	MayCreate bool
}

// LoadOrCreate is Load for a caller that is about to seal.
func (f KeyFile) LoadOrCreate() (*Keys, error) {
	if _, err := os.Stat(f.Path); errors.Is(err, fs.ErrNotExist) && f.MayCreate {
		if err := NewKeyFile(f.Path); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	return f.Load()
}

// Load reads the file.
func (f KeyFile) Load() (*Keys, error) {
	if f.Path == "" {
		return nil, errors.New(`there is no key for secrets: make one with "tappet secret keygen", ` +
			"and give it to every control plane with --secrets-key")
	}
	text, err := os.ReadFile(f.Path)
	if err != nil {
		return nil, fmt.Errorf("read the key for secrets: %w", err)
	}
	keys := &Keys{}
	// The parser's error may quote the file.
	keys.identities, _ = age.ParseIdentities(bytes.NewReader(text))
	for _, identity := range slices.Backward(keys.identities) {
		if key, isPlain := identity.(*age.X25519Identity); isPlain {
			keys.recipient = key.Recipient()
			keys.public = slices.Insert(keys.public, 0, key.Recipient().String())
		}
	}
	if keys.recipient == nil {
		return nil, fmt.Errorf(`%s is not a key for secrets, as "tappet secret keygen" makes one`, f.Path)
	}
	return keys, nil
}

// Public names the key that seals.
func (k *Keys) Public() string { return k.public[0] }

// Has reports whether the keys open what was sealed under a public name.
func (k *Keys) Has(public string) bool { return slices.Contains(k.public, public) }

// Seal encrypts.
func (k *Keys) Seal(plain []byte) ([]byte, error) {
	sealed, err := age.EncryptReader(bytes.NewReader(plain), k.recipient)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(sealed)
}

// Open decrypts.
func (k *Keys) Open(sealed []byte) ([]byte, error) {
	plain, err := age.Decrypt(bytes.NewReader(sealed), k.identities...)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(plain)
}
