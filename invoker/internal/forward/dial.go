package forward

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"time"
)

// ConnectTimeout includes a TLS handshake.
const ConnectTimeout = 3 * time.Second

// Dialer connects to a URL's server, and looks its name up each time. The TLS config may be nil.
func Dialer(u *url.URL, security *tls.Config) func(context.Context) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: ConnectTimeout}
	dial := dialer.DialContext
	if u.Scheme == "https" {
		dial = (&tls.Dialer{NetDialer: dialer, Config: security}).DialContext
	}
	hostPort := HostPort(u)
	return func(ctx context.Context) (net.Conn, error) { return dial(ctx, "tcp", hostPort) }
}

// ForHTTP2 returns a TLS config that asks for HTTP/2. The one given may be nil.
func ForHTTP2(security *tls.Config) *tls.Config {
	security = cmp.Or(security.Clone(), new(tls.Config))
	security.NextProtos = []string{"h2"}
	return security
}

// HostPort returns where an http or https URL's server listens.
func HostPort(u *url.URL) string {
	if u.Scheme == "https" {
		return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443"))
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "80"))
}

var (
	escape  = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	dotDots = regexp.MustCompile(`[/\\]\.\.([/\\;]|$)`)
)

// Climbs reports whether a path could traverse above its root.
// Servers differ in what they decode before they resolve "..", so every decoding is checked.
func Climbs(path string) bool {
	for range 4 {
		if dotDots.MatchString(path) {
			return true
		}
		path = escape.ReplaceAllStringFunc(path, func(escaped string) string {
			b, _ := strconv.ParseUint(escaped[1:], 16, 8)
			return string([]byte{byte(b)})
		})
	}
	return dotDots.MatchString(path) || escape.MatchString(path)
}
