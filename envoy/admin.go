package envoy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"tappet/envoy/internal/bootstrap"
	"tappet/internal/protocol/node"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
	"tappet/internal/util/socket"
)

// admin is Envoy's own admin interface. It is on a socket in a private folder, since it can stop Envoy.
type admin struct{ client *http.Client }

func newAdmin(dir string) admin {
	transport := &http.Transport{DialContext: socket.Dialer(dir, bootstrap.AdminSocket)}
	return admin{&http.Client{Timeout: 5 * time.Second, Transport: transport}}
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

// FailHealth has the health path answer 503 from now on, while calls are still taken. Ready then reports false.
// It does so only if somebody has asked that path, and reports whether it has.
func (p *Proxy) FailHealth(ctx context.Context) bool {
	if asked, err := p.stat(ctx, "health_check.request_total"); err != nil || asked == 0 {
		return false
	}
	_, err := p.admin.ask(ctx, http.MethodPost, "/healthcheck/fail")
	return err == nil
}

// pollInterval is how often Drain asks Envoy about its calls.
const pollInterval = 30 * time.Millisecond

// Drain stops taking connections. It returns when the last call has ended, Envoy has exited, or ctx has ended.
// An admin request that fails is retried, since a busy Envoy may miss one while it still has calls.
func (p *Proxy) Drain(ctx context.Context) {
	process := p.running()
	if process == nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-process.Done():
			cancel()
		case <-ctx.Done():
		}
	}()
	p.closeListeners(ctx)
	p.awaitClients(ctx)
	// A call stops counting when its last byte is buffered, a moment before that is sent. So ask three times.
	for idle := 0; idle < 3; {
		idle++
		if !p.Idle(ctx) {
			idle = 0
		}
		if !backoff.Sleep(ctx, pollInterval) {
			return
		}
	}
}

func (p *Proxy) closeListeners(ctx context.Context) {
	for retry := backoff.New(pollInterval, time.Second); ctx.Err() == nil; retry.Wait(ctx) {
		_, err := p.admin.ask(ctx, http.MethodPost, "/drain_listeners?graceful&inboundonly")
		if err == nil || ctx.Err() != nil {
			return
		}
		p.options.Log.Warn("cannot tell Envoy to drain, and will retry", "error", err)
	}
}

// awaitClients lets clients close their connections,
// since one that is closed under a call leaves them unable to tell if it ran.
// A gateway that has the change closes them at once, and any other client uses each one last time.
func (p *Proxy) awaitClients(ctx context.Context) {
	unusedTimeout := 5 * time.Second
	if p.options.Proxy.Role != spec.RoleController {
		// Callers keep idle connections for as long as they like, so only those in steady use are worth waiting for.
		unusedTimeout = 500 * time.Millisecond
	}
	var last int
	for lastUse := time.Now(); time.Since(lastUse) < unusedTimeout; {
		open, err := p.stat(ctx, "downstream_cx_active")
		if err == nil && open == 0 {
			return
		}
		if err != nil || open != last || !p.Idle(ctx) {
			last = open
			lastUse = time.Now()
		}
		if !backoff.Sleep(ctx, pollInterval) {
			return
		}
	}
}

// Idle reports whether it is certain that no call is under way: Envoy says so, or is not running.
func (p *Proxy) Idle(ctx context.Context) bool {
	calls, err := p.stat(ctx, "downstream_rq_active")
	return err == nil && calls == 0 || p.running() == nil
}

// stat reads one of the listener's statistics.
func (p *Proxy) stat(ctx context.Context, name string) (int, error) {
	stat, err := p.admin.ask(ctx, http.MethodGet, "/stats?filter=^http."+node.CallStats+"."+name+"$")
	if err != nil || stat == "" {
		// Envoy has no such statistic until it has been given the listener.
		return 0, err
	}
	_, value, _ := strings.Cut(stat, ": ")
	return strconv.Atoi(value)
}
