package envoy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"tappet/envoy/internal/bootstrap"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/internal/util/socket"
)

// admin is Envoy's own admin interface. It is on a socket in a private folder, since it can stop Envoy.
type admin struct{ client *http.Client }

func newAdmin(dir string) admin {
	return admin{
		&http.Client{
			Timeout: 5 * time.Second, Transport: &http.Transport{DialContext: socket.Dialer(dir, bootstrap.AdminSocket)},
		},
	}
}

func (a admin) ask(ctx context.Context, method, path string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://envoy"+path, nil)
	if err != nil {
		return "", err
	}
	response, err := a.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, response.Status)
	}
	return strings.TrimSpace(string(body)), err
}

// Ready reports whether Envoy has its configuration and takes calls.
func (p *Proxy) Ready(ctx context.Context) bool {
	_, err := p.admin.ask(ctx, http.MethodGet, "/ready")
	return err == nil
}

// Drain stops taking connections, and returns when the last call has ended or ctx has.
func (p *Proxy) Drain(ctx context.Context) {
	if _, err := p.admin.ask(ctx, http.MethodPost, "/drain_listeners?graceful&inboundonly"); err != nil {
		return
	}
	if p.options.Proxy.Role == spec.RoleController {
		p.awaitGateways(ctx)
	}
	// A call stops counting when its last byte is buffered, a moment before that is sent.
	for idle := 0; idle < 3; time.Sleep(30 * time.Millisecond) {
		idle++
		if !p.Idle(ctx) {
			idle = 0
		}
	}
}

// awaitGateways lets gateways close their connections,
// since one that is closed under a call leaves them unable to tell if it ran.
// A gateway that has the change closes them at once, and any other uses each one last time.
func (p *Proxy) awaitGateways(ctx context.Context) {
	const unused = 5 * time.Second
	for last, since := "", time.Now(); time.Since(since) < unused; time.Sleep(30 * time.Millisecond) {
		open := p.gauge(ctx, "downstream_cx_active")
		if open == "0" {
			return
		}
		if open != last || !p.Idle(ctx) {
			last, since = open, time.Now()
		}
	}
}

// Idle reports whether no call is under way, as is so when Envoy is not running or ctx has ended.
func (p *Proxy) Idle(ctx context.Context) bool { return p.gauge(ctx, "downstream_rq_active") == "0" }

// gauge reads one of the listener's statistics. It is "0" if Envoy does not tell.
func (p *Proxy) gauge(ctx context.Context, name string) string {
	stat, err := p.admin.ask(ctx, http.MethodGet, "/stats?filter=^http."+node.CallStats+"."+name+"$")
	if _, value, found := strings.Cut(stat, ": "); found && err == nil {
		return value
	}
	return "0"
}
