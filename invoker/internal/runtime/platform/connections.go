package platform

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"tappet/internal/spec"
	"tappet/invoker/internal/forward"
)

// setUpConnections makes the target for calls, and the client for everything else.
func (f *Front) setUpConnections() {
	base, _ := url.Parse(f.URL)
	f.target = forward.Target{
		Dial:      forward.Dialer(base, f.security(base)),
		DialHTTP2: forward.Dialer(base, forward.ForHTTP2(f.security(base))),
		Host:      base.Host,
		BasePath:  strings.TrimSuffix(base.EscapedPath(), "/"),
		MaxIdle:   cmp.Or(f.KeepAlive, spec.DefaultKeepAlive),
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return f.target.Dial(ctx) }
	transport := &http.Transport{DialContext: dial, DialTLSContext: dial, IdleConnTimeout: f.target.MaxIdle}
	f.client = &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	proxy, _ := httpproxy.FromEnvironment().ProxyFunc()(base)
	if proxy != nil {
		f.target.DialHTTP2 = tunnelDialer(proxy, base, forward.ForHTTP2(f.security(base)))
	}
	switch {
	case proxy == nil:
	case proxy.Scheme != "http" && proxy.Scheme != "https":
		f.target.Dial = func(context.Context) (net.Conn, error) {
			return nil, fmt.Errorf("the proxy %s is not an HTTP proxy: add %s to NO_PROXY", proxy.Redacted(), base.Host)
		}
		f.target.DialHTTP2 = nil
	case base.Scheme == "http" && f.dialect.Host == "":
		// Most proxies allow no tunnel for plain HTTP. But without one, they replace the Host header.
		f.target.Dial = forward.Dialer(proxy, nil)
		f.target.ProxiedURL = "http://" + base.Host
		f.target.ProxyAuthorization = authorizationFor(proxy)
		transport.Proxy = http.ProxyURL(proxy)
	default:
		f.target.Dial = tunnelDialer(proxy, base, f.security(base))
	}
}

func (f *Front) security(base *url.URL) *tls.Config {
	config := &tls.Config{
		ServerName: cmp.Or(f.ServerName, base.Hostname()), ClientSessionCache: tls.NewLRUClientSessionCache(4),
	}
	if f.CA != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(f.CA))
	}
	if trusted := f.HexFingerprints(); trusted != nil {
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			found := sha256.Sum256(state.PeerCertificates[0].Raw)
			if !slices.Contains(trusted, hex.EncodeToString(found[:])) {
				return fmt.Errorf("its certificate has another fingerprint: %x", found)
			}
			return nil
		}
	}
	return config
}

func authorizationFor(proxy *url.URL) string {
	if proxy.User == nil {
		return ""
	}
	password, _ := proxy.User.Password()
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password))
}

// tunnelDialer is not http.Transport's, which would also send the call, and might repeat it.
func tunnelDialer(proxy, base *url.URL, security *tls.Config) func(context.Context) (net.Conn, error) {
	dialProxy := forward.Dialer(proxy, nil)
	return func(ctx context.Context) (net.Conn, error) {
		conn, err := dialProxy(ctx)
		if err != nil {
			return nil, fmt.Errorf("reach the proxy: %w", err)
		}
		_ = conn.SetDeadline(time.Now().Add(forward.ConnectTimeout))
		err = openTunnel(conn, forward.HostPort(base), authorizationFor(proxy))
		if err == nil && base.Scheme == "https" {
			secured := tls.Client(conn, security)
			conn = secured
			err = secured.HandshakeContext(ctx)
		}
		if err != nil {
			_ = conn.Close()
			return nil, err
		}
		return conn, conn.SetDeadline(time.Time{})
	}
}

func openTunnel(conn net.Conn, hostPort, authorization string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: hostPort}, Host: hostPort}
	if authorization != "" {
		request.Header = http.Header{"Proxy-Authorization": {authorization}}
	}
	if err := request.Write(conn); err != nil {
		return fmt.Errorf("ask the proxy for a tunnel: %w", err)
	}
	// The platform says nothing until it is asked, so the buffer holds none of its bytes.
	reply, err := http.ReadResponse(bufio.NewReader(conn), request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return fmt.Errorf("ask the proxy for a tunnel: %w", err)
	}
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("the proxy answered %d to CONNECT %s", reply.StatusCode, hostPort)
	}
	return nil
}
