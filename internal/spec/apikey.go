package spec

import (
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Key is an API key, which cannot be recovered from it.
type Key struct {
	Name string `json:"name"`
	// End is the key's last KeyEnd characters, in hex, by which the gateway finds it.
	// Digest is in the one form that Envoy checks.
	End    string `json:"end"`
	Digest string `json:"digest"`
	// Tags are those that its holder may use. With none, it may use all.
	Tags []string `json:"tags,omitempty"`
}

// KeyEnd is how many of a key's characters are not secret.
const KeyEnd = 4

var (
	keyText   = regexp.MustCompile(`^[!-~]{20,500}$`)
	keyStored = regexp.MustCompile(`^[0-9a-f]{8}:[A-Za-z0-9+/]{27}=$`)
)

// NewKey takes the key itself.
func NewKey(name, secret string) (Key, error) {
	if !keyText.MatchString(secret) {
		return Key{}, errors.New(
			`a key is 20 to 500 characters of ASCII, on one line with no spaces: make one with "tappet key create"`,
		)
	}
	digest := sha1.Sum([]byte(secret))
	return Key{
		Name: name, End: fmt.Sprintf("%x", secret[len(secret)-KeyEnd:]), Digest: base64.StdEncoding.EncodeToString(digest[:]),
	}, nil
}

// Written is the key as "digest" takes it in tappet.yaml.
func (k Key) Written() string { return k.End + ":" + k.Digest }

// ParseKey undoes Written.
func ParseKey(name, written string) (Key, error) {
	if !keyStored.MatchString(written) {
		// The text is not repeated, since a mistaken one is probably the key.
		return Key{}, errors.New(`this is not a key's digest, as "tappet key create" and "tappet key digest" print it`)
	}
	end, digest, _ := strings.Cut(written, ":")
	return Key{Name: name, End: end, Digest: digest}, nil
}

// voidDigest is all zeros, which is the digest of no known text.
const voidDigest = "AAAAAAAAAAAAAAAAAAAAAAAAAAA="

// Voided returns a key that admits nobody. It stays in the list, since a gateway with no keys admits everybody.
func (k Key) Voided() Key {
	k.Digest = voidDigest
	return k
}

// IsVoid reports whether the key admits nobody.
func (k Key) IsVoid() bool { return k.Digest == voidDigest }

// UnreadKey stands for a key whose file or variable this machine lacks.
func UnreadKey(name string) Key {
	return Key{Name: name, End: fmt.Sprintf("%.4x", sha1.Sum([]byte(name)))}.Voided()
}

// KeysAfterRollback returns an earlier release's keys, without any secret that newest has dropped since.
// A key that was replaced under its name has the new secret.
func KeysAfterRollback(earlier, newest []Key) (keys []Key, voided []string) {
	for _, key := range earlier {
		sameSecret := slices.ContainsFunc(newest, func(k Key) bool { return k.Written() == key.Written() })
		sameName := slices.IndexFunc(newest, func(k Key) bool { return k.Name == key.Name })
		switch {
		case sameSecret || key.IsVoid() && sameName < 0:
		case sameName >= 0:
			key.End = newest[sameName].End
			key.Digest = newest[sameName].Digest
		default:
			key = key.Voided()
			voided = append(voided, key.Name)
		}
		keys = append(keys, key)
	}
	return keys, voided
}
