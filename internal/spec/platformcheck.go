package spec

import (
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// Check returns the first thing that is wrong with the platform.
func (p *Platform) Check() error {
	c := p.Credentials
	switch {
	case !slices.Contains(PlatformKinds(), p.Kind):
		return fmt.Errorf("a platform needs a kind, one of %q", PlatformKinds())
	case (p.URL == "") == (p.Service == ""):
		return errors.New("a platform needs either a url or, on a direct worker, a service")
	case p.Service != "" && !p.Direct:
		return errors.New(`a service's instances have no invoker: add "direct: true"`)
	case p.Load != "" && p.Direct:
		return errors.New("load is read by an invoker, and a direct worker has none")
	case p.Domain != "" && p.Kind != Knative:
		return errors.New("domain is only for knative")
	case p.Namespace != "" && (p.Kind == Fission || p.Kind == PlainHTTP):
		return fmt.Errorf("namespace has no use with %s", p.Kind)
	case p.Path != "" && (p.Kind == OpenFaaS || p.Kind == OpenWhisk):
		return fmt.Errorf("%s has a path of its own: put a prefix in the url", p.Kind)
	case strings.HasPrefix(p.URL, "http:") && p.StatesTrust():
		return errors.New("ca, server_name and fingerprint need an https url")
	case p.CA != "" && len(p.Fingerprints) > 0:
		return errors.New("a fingerprint names the certificate itself, so ca has no use with it")
	case p.Login != "" && p.Kind != Fission:
		return errors.New("login is only for fission")
	case c != Credentials{} && (c.File == "") == (c.Env == ""):
		return errors.New("credentials need either a file or an env")
	case c.Header != "" &&
		(!httpguts.ValidHeaderFieldName(c.Header) || strings.HasPrefix(strings.ToLower(c.Header), "x-tappet-")):
		return fmt.Errorf("%q cannot be the credentials' header", c.Header)
	case len(p.Functions) > maxListedFunctions:
		return fmt.Errorf("a platform may list at most %d functions", maxListedFunctions)
	}
	return PlatformKeys.Check(p)
}

var (
	platformName = regexp.MustCompile(`^\w[\w.@-]{0,99}(/\w[\w.@-]{0,99}){0,4}$`)
	fingerprint  = regexp.MustCompile(`^[[:xdigit:]]{2}(:?[[:xdigit:]]{2}){31}$`)
	plainPath    = regexp.MustCompile(`^/[\w.~%@/-]{1,1000}$`)
	dnsName      = regexp.MustCompile(`^[\w@-]{1,63}(\.[\w@-]{1,63}){0,9}$`)
	pathTemplate = regexp.MustCompile(`^(/[\w.~%@/-]*|\{name\}|[\w.~%@-])*(\{path\})?(\?[\w.~%@=&-]*)?$`)
)

// CheckPlatformName says why a platform cannot know a function by this name.
func CheckPlatformName(name string) error {
	if !platformName.MatchString(name) {
		return fmt.Errorf(
			`%.100q cannot be a name on a platform: write letters, digits, "_", ".", "@" and "-", with "/" only between parts`,
			name,
		)
	}
	return nil
}

// CheckDNSName says why text cannot be a host's name, or a part of one.
func CheckDNSName(text string) error {
	if !dnsName.MatchString(text) {
		return fmt.Errorf("%.100q is not a name such as example or example.com", text)
	}
	return nil
}

// CheckHostTemplate says why text cannot give a Host header.
func CheckHostTemplate(text string) error {
	host, port, _ := strings.Cut(strings.ReplaceAll(text, "{name}", "a"), ":")
	if CheckDNSName(host) != nil || strings.Trim(port, "0123456789") != "" {
		return fmt.Errorf("%.100q is not a host, such as {name}.example.com", text)
	}
	return nil
}

// CheckPathTemplate says why text cannot give a request's path.
func CheckPathTemplate(text string) error {
	if len(text) > 1000 || !pathTemplate.MatchString(text) || !strings.HasPrefix(text, "/") && text != "{path}" {
		return fmt.Errorf("%.100q is not a path, such as /run/{name}{path}: it starts with /, and {path} comes last", text)
	}
	return nil
}

// CheckCA says why text is not a list of certificates.
func CheckCA(text string) error {
	if strings.Contains(text, "PRIVATE KEY") {
		return errors.New("ca holds a private key: give only the certificates")
	}
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(text)) {
		return errors.New("ca holds no certificate in PEM")
	}
	return nil
}

func checkFingerprint(text string) error {
	if !fingerprint.MatchString(text) {
		return fmt.Errorf("%.100q is not a SHA-256 in 64 hexadecimal digits, "+
			`as "openssl x509 -noout -fingerprint -sha256" prints after the "="`, text)
	}
	return nil
}

func checkLogin(text string) error {
	if !plainPath.MatchString(text) {
		return fmt.Errorf("%.100q is not a path, such as %s", text, fissionLogin)
	}
	return nil
}

// CheckWebAddress says why text cannot be fetched.
func CheckWebAddress(text string) error {
	base, _, _ := strings.Cut(text, "?")
	if _, err := url.Parse(text); err != nil {
		return errors.New("this is not a URL")
	}
	return CheckURL(base)
}

// CheckHealth says why text cannot be a platform's health check.
func CheckHealth(text string) error {
	if text != TCPHealth && CheckReady(text) != nil {
		return errors.New("health takes a path, such as /healthz, or tcp")
	}
	return nil
}

// CheckLoad says why text cannot give a platform's load.
func CheckLoad(text string) error {
	if text != LocalLoad && CheckWebAddress(text) != nil {
		return errors.New("load takes a URL with no password, or local")
	}
	return nil
}
