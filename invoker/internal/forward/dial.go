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

// Dialer connects to a URL's server, and looks its name up each time. The TLS config may be nil.
func Dialer(u *url.URL, security *tls.Config) func(context.Context) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: 3 * time.Second}
	dial, port := dialer.DialContext, "80"
	if u.Scheme == "https" {
		dial, port = (&tls.Dialer{NetDialer: dialer, Config: security}).DialContext, "443"
	}
	hostPort := net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
	return func(ctx context.Context) (net.Conn, error) { return dial(ctx, "tcp", hostPort) }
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
