// Package contract makes a started program into an HTTP server, whichever platform it was written for.
package contract

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

// Dial opens a connection to a program.
type Dial = func(context.Context) (net.Conn, error)

// Program is one that has been started.
type Program interface {
	// Done is closed when it has ended, and then Outcome says why.
	Done() <-chan struct{}
	Outcome() string
}

// AwaitReady returns once the program accepts connections and, if it has a Ready path, answers a GET of that with 2xx.
// Port is for messages, which are worded to follow the program's name.
func AwaitReady(ctx context.Context, program Program, dial Dial, port string, function spec.Function) error {
	path := function.Ready
	late := fmt.Errorf("did not listen on %s", port)
	answered := false
	// Every delay adds to a cold start. Growing slowly keeps it near a twentieth of the time so far.
	retry := backoff.New(time.Millisecond/2, 50*time.Millisecond)
	retry.Multiplier = 1.05
	for {
		if conn, err := dial(ctx); err == nil {
			_ = conn.Close()
			if path == "" {
				return nil
			}
			status, err := probe(ctx, dial, path, function.H2C())
			switch {
			case status/100 == 2:
				return nil
			case err == nil:
				late = fmt.Errorf("answered %d to GET %s, and was not ready", status, path)
				answered = true
			case !answered:
				late = fmt.Errorf("listened, but did not answer GET %s", path)
			}
		}
		select {
		case <-time.After(retry.NextBackOff()):
		case <-program.Done():
			return fmt.Errorf("ended before it was ready on %s: %s", port, program.Outcome())
		case <-ctx.Done():
			return tooLate(ctx, late)
		}
	}
}

func tooLate(ctx context.Context, late error) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w within its start_timeout", late)
	}
	return ctx.Err()
}

func probe(ctx context.Context, dial Dial, path string, http2 bool) (status int, err error) {
	// A server may leave a request from its first moments unanswered for ever.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://localhost"+path, nil)
	if err != nil {
		return 0, err
	}
	client := transport(dial)
	if http2 {
		client.Protocols = new(http.Protocols)
		client.Protocols.SetUnencryptedHTTP2(true)
	}
	response, err := client.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	_ = response.Body.Close()
	return response.StatusCode, nil
}

// transport keeps no connection, and so never repeats a request.
func transport(dial Dial) *http.Transport {
	return &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: 64 << 10,
	}
}

// Loopback returns a Dial for a port that may be open on either of the addresses that "localhost" means.
func Loopback(port int, dial func(ctx context.Context, address string) (net.Conn, error)) Dial {
	var found atomic.Pointer[string]
	return func(ctx context.Context) (conn net.Conn, err error) {
		if address := found.Load(); address != nil {
			return dial(ctx, *address)
		}
		for _, host := range []string{"127.0.0.1", "::1"} {
			address := net.JoinHostPort(host, strconv.Itoa(port))
			if conn, err = dial(ctx, address); err == nil {
				found.Store(&address)
				break
			}
		}
		return conn, err
	}
}
