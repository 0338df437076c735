package pki

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/atomicfile"
)

// joinName is the server name by which a machine says that it has no certificate yet.
const joinName = "join." + spec.IdentityScheme

// JoinToken is all that a new machine needs to find a control plane, to trust it, and to be trusted.
type JoinToken struct {
	Secret string
	// Pin is that of the CA.
	Pin     string
	Address string
}

// Pin is a hash of a CA's certificate.
func Pin(ca *x509.Certificate) string { return fmt.Sprintf("%x", sha256.Sum256(ca.Raw)) }

// Text is the token as it is given to the machine.
func (t JoinToken) Text() string { return "tappet_join_" + t.Secret + "_" + t.Pin + "@" + t.Address }

var joinTokenText = regexp.MustCompile(`^tappet_join_([A-Z2-7]{26,64})_([0-9a-f]{64})@(\S+:[0-9]+)$`)

// ParseJoinToken undoes Text.
func ParseJoinToken(text string) (JoinToken, error) {
	parts := joinTokenText.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return JoinToken{}, errors.New(`this is not a whole join token, as "tappet member invite" prints it`)
	}
	return JoinToken{parts[1], parts[2], parts[3]}, nil
}

// ClientTLS accepts only a control plane under the token's CA, so that nobody else is shown the secret.
func (t JoinToken) ClientTLS() *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		ServerName: joinName,
		// The machine has no CA yet, so VerifyConnection finds it among what the server sends.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			i := slices.IndexFunc(chain, func(cert *x509.Certificate) bool { return Pin(cert) == t.Pin })
			if i < 0 {
				return errors.New("the server is not under the CA that the join token names")
			}
			return verifyPeer(chain, poolOf(chain[i:i+1]), x509.ExtKeyUsageServerAuth, spec.RoleControl)
		},
	}
}

// AdmitJoiners lets machines with no certificate complete the handshake, if the role has an intermediate CA.
// Revoked members complete it too, so that they can be told. The server must refuse both kinds what is not for them.
func (c *Credentials) AdmitJoiners(config *tls.Config) {
	verify := config.VerifyConnection
	config.ClientAuth = tls.RequestClientCert
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if state.ServerName == joinName && len(state.PeerCertificates) == 0 {
			return nil
		}
		err := verify(state)
		if errors.As(err, new(*RevokedError)) {
			return nil
		}
		return err
	}
	config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		current := c.current.Load()
		if hello.ServerName != joinName {
			return &current.pair, nil
		}
		if _, err := c.Issuer(); err != nil {
			return nil, err
		}
		withRoot := current.pair
		withRoot.Certificate = append(slices.Clip(withRoot.Certificate), current.root.Raw)
		return &withRoot, nil
	}
}

// Pin is that of the CA that vouches for the role.
func (c *Credentials) Pin() string { return Pin(c.current.Load().root) }

// joinedFile has the hash of the token that the folder's certificate came by, so that a role may keep its flags.
const joinedFile = "joined"

// Join makes a key, has ask get its certificate, and writes the role's folder. The key never leaves the machine.
// It does nothing if the folder has joined by this token.
func (t JoinToken) Join(dir string, ask func(request []byte) (Issued, error)) error {
	mark := fmt.Appendf(nil, "%x\n", sha256.Sum256([]byte(t.Secret)))
	if last, _ := os.ReadFile(filepath.Join(dir, joinedFile)); bytes.Equal(last, mark) {
		return nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key)
	if err != nil {
		return err
	}
	keyText, err := encodeKey(key)
	if err != nil {
		return err
	}
	// Asking spends the token, so a folder that cannot be written must show first.
	if err := checkWritable(dir); err != nil {
		return err
	}
	issued, err := ask(request)
	if err != nil {
		return err
	}
	if err := (files{cert: issued.Cert, key: keyText, ca: issued.CA}).write(dir); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, joinedFile), mark, 0o644)
}

func checkWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe := filepath.Join(dir, ".probe")
	if err := atomicfile.Write(probe, []byte{0}, 0o600); err != nil {
		return err
	}
	return os.Remove(probe)
}

// RenewsAt says when a member that joined should ask for its next certificate. It is zero for one made by hand.
// That is within a day of the last, so that a site which is cut off has nearly a whole lifetime left.
func (c *Credentials) RenewsAt() time.Time {
	leaf := c.current.Load().pair.Leaf
	if _, joined := Admitted(leaf); !joined {
		return time.Time{}
	}
	issued := leaf.NotBefore.Add(clockSkew)
	return issued.Add(min(leaf.NotAfter.Sub(issued)/4, 24*time.Hour))
}

// Renew writes a new certificate for the same key, which Watch then takes up.
// With one key throughout, a crash between two files cannot leave a folder that does not match.
func (c *Credentials) Renew(issued Issued) error {
	renewed := files{cert: issued.Cert, key: c.current.Load().files.key, ca: issued.CA}
	if _, err := renewed.parse(); err != nil {
		return err
	}
	return renewed.write(c.dir)
}
