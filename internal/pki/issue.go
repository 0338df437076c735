package pki

import (
	"cmp"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// DefaultLifetime is how long a role's certificate lasts unless its request says otherwise.
const DefaultLifetime = 365 * 24 * time.Hour

// Request describes a certificate to issue.
type Request struct {
	Identity spec.Identity
	// Hosts are further names and IP addresses, for clients such as curl. The roles ignore them.
	Hosts []string
	// ValidFor is cut to what the CA has left. Zero means DefaultLifetime.
	ValidFor time.Duration
}

var hostName = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)

// Check says what is wrong with the request.
func (r Request) Check() error {
	if r.ValidFor < 0 {
		return errors.New("a certificate's lifetime cannot be negative")
	}
	for _, host := range r.Hosts {
		if net.ParseIP(host) == nil && !hostName.MatchString(host) {
			return fmt.Errorf("host %q is neither a DNS name nor an IP address", host)
		}
		// Proxies take such a name as proof of an identity.
		if strings.HasSuffix(strings.ToLower(host), "."+spec.IdentityScheme) {
			return fmt.Errorf("host %q ends in .%s, which is reserved for identities", host, spec.IdentityScheme)
		}
	}
	return checkIdentity(r.Identity)
}

func checkIdentity(id spec.Identity) error {
	if !slices.Contains(spec.Roles, id.Role) {
		return fmt.Errorf("role %q is not one of %q", id.Role, spec.Roles)
	}
	if id.Role != spec.RoleWorker && len(id.Sets) > 0 {
		return errors.New("only a worker has sets")
	}
	if err := source.CheckLabel(id.Label); err != nil {
		return fmt.Errorf("label %q %w", id.Label, err)
	}
	if err := source.CheckLabel(id.Zone); err != nil && id.Zone != "" {
		return fmt.Errorf("zone %q %w", id.Zone, err)
	}
	for _, set := range id.Sets {
		if err := source.CheckLabel(set); err != nil {
			return fmt.Errorf("set %q %w", set, err)
		}
	}
	return nil
}

// Issue writes a new key, its certificate and the CA's bundle to dir, and returns them loaded.
// A role may be running on dir: it takes the new files once they are all there.
func (a *Authority) Issue(dir string, request Request) (*Credentials, error) {
	if err := request.Check(); err != nil {
		return nil, err
	}
	if time.Now().After(a.Expires()) {
		return nil, fmt.Errorf("the CA expired at %s", a.Expires().Format(time.RFC3339))
	}
	if err := checkHasNoCAKey(dir); err != nil {
		return nil, err
	}
	template, err := request.template(a.Expires())
	if err != nil {
		return nil, err
	}
	cert, key, err := sign(template, a)
	if err != nil {
		return nil, err
	}
	issued := files{cert: cert, key: key, ca: a.bundle}
	loaded, err := issued.parse()
	if err != nil {
		return nil, fmt.Errorf("check the new certificate: %w", err)
	}
	if err := issued.write(dir); err != nil {
		return nil, err
	}
	return newCredentials(dir, loaded), nil
}

func checkHasNoCAKey(dir string) error {
	if _, err := os.Lstat(filepath.Join(dir, caKeyFile)); err == nil {
		return fmt.Errorf("%s holds a CA's key, which no role should have: name another folder", dir)
	}
	return nil
}

func (r Request) template(limit time.Time) (*x509.Certificate, error) {
	uri, err := url.Parse(r.Identity.String())
	if err != nil {
		return nil, err
	}
	cert := &x509.Certificate{
		// A label can be longer than a common name may be.
		Subject:     pkix.Name{CommonName: "Tappet " + string(r.Identity.Role)},
		NotAfter:    time.Now().Add(cmp.Or(r.ValidFor, DefaultLifetime)),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		URIs:        []*url.URL{uri},
		DNSNames:    []string{r.Identity.ServerName()},
	}
	if cert.NotAfter.After(limit) {
		cert.NotAfter = limit
	}
	hosts := slices.Clone(r.Hosts)
	if r.Identity.Role == spec.RoleControl {
		hosts = append(hosts, "localhost", "127.0.0.1")
	}
	slices.Sort(hosts)
	for _, host := range slices.Compact(hosts) {
		if ip := net.ParseIP(host); ip != nil {
			cert.IPAddresses = append(cert.IPAddresses, ip)
		} else {
			cert.DNSNames = append(cert.DNSNames, host)
		}
	}
	return cert, nil
}
