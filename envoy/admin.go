package envoy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"tappet/envoy/internal/bootstrap"
	"tappet/internal/socket"
	"tappet/internal/wire"
)

// admin is Envoy's own admin interface. It is on a socket in a private folder, since it can stop Envoy.
type admin struct{ client *http.Client }

func newAdmin(dir string) admin {
	return admin{&http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{DialContext: socket.Dialer(dir, bootstrap.AdminSocket)}}}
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
	// A call stops counting when its last byte is buffered, a moment before that is sent.
	for idle := 0; idle < 3; time.Sleep(30 * time.Millisecond) {
		if idle++; !p.Idle(ctx) {
			idle = 0
		}
	}
}

// Idle reports whether no call is under way, as is so when Envoy is not running or ctx has ended.
func (p *Proxy) Idle(ctx context.Context) bool {
	const active = "http." + wire.CallStats + ".downstream_rq_active"
	stat, err := p.admin.ask(ctx, http.MethodGet, "/stats?filter=^"+active+"$")
	return err != nil || stat == "" || stat == active+": 0"
}
