// Package probe measures how long the services that a worker's functions use take to answer.
package probe

import (
	"context"
	"errors"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"time"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
)

const (
	every, timeout = 400 * time.Millisecond, 2 * time.Second
	// window is how many samples the median is of.
	window = 5
	// A latency is unknown after this long with no sample. A function gives one only when it is called.
	probedLasts, calledLasts = 5 * time.Second, time.Minute
	// The reported latency moves only when the median differs by both of these, so that noise reorders no workers.
	deadShare, deadMilliseconds = 0.04, 0.5
)

// Prober is safe for concurrent use. The zero Prober measures nothing.
type Prober struct {
	mu       sync.Mutex
	services map[string]*service
	// called has the services that are functions, by that function.
	called map[string][]*service
}

type service struct {
	spec.Service
	zone    string
	stop    context.CancelFunc
	samples []float64
	figure  float64
	at      time.Time
}

// Set says what to measure. A service that stays the same keeps its samples.
func (p *Prober) Set(services map[string]spec.Service, worker spec.Profile) {
	p.mu.Lock()
	defer p.mu.Unlock()
	maps.DeleteFunc(p.services, func(name string, s *service) bool {
		changed := s.Service != services[name] || s.zone != worker.Zone
		if changed {
			s.stop()
		}
		return changed
	})
	p.called = map[string][]*service{}
	if p.services == nil {
		p.services = map[string]*service{}
	}
	for name, wanted := range services {
		if p.services[name] == nil {
			ctx, stop := context.WithCancel(context.Background())
			p.services[name] = (&service{Service: wanted, zone: worker.Zone, stop: stop})
			if wanted.Function == "" {
				go p.follow(ctx, p.services[name], worker)
			}
		}
		p.called[wanted.Function] = append(p.called[wanted.Function], p.services[name])
	}
}

// Called records how long a function ran here. Functions are not probed, since that would run them.
func (p *Prober) Called(function string, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range p.called[function] {
		s.add(took, nil, time.Now())
	}
}

// Latencies returns the latencies that are known.
func (p *Prober) Latencies() spec.Latencies {
	p.mu.Lock()
	defer p.mu.Unlock()
	latencies := spec.Latencies{}
	for name, s := range p.services {
		if s.known(time.Now()) {
			latencies[name] = s.figure
		}
	}
	return latencies
}

func (s *service) known(now time.Time) bool {
	if s.Function != "" {
		return now.Sub(s.at) < calledLasts
	}
	return now.Sub(s.at) < probedLasts
}

func (s *service) add(took time.Duration, err error, now time.Time) {
	if err != nil || !s.known(now) {
		s.samples = nil
	}
	s.at = now
	if err != nil {
		s.figure = spec.Unreachable
		return
	}
	s.samples = append(s.samples[max(0, len(s.samples)-window+1):], float64(took.Microseconds())/1000)
	median := slices.Sorted(slices.Values(s.samples))[(len(s.samples)-1)/2]
	if len(s.samples) < window || math.Abs(median-s.figure) > max(deadShare*s.figure, deadMilliseconds) {
		s.figure = median
	}
}

func (p *Prober) follow(ctx context.Context, s *service, worker spec.Profile) {
	transport := &http.Transport{}
	defer transport.CloseIdleConnections()
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for ctx.Err() == nil {
		took, err := measure(ctx, transport, s.Service, worker)
		p.mu.Lock()
		s.add(took, err, time.Now())
		p.mu.Unlock()
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// measure leaves out the setting up of an HTTP connection, which a function would keep too.
func measure(
	ctx context.Context,
	transport *http.Transport,
	s spec.Service,
	worker spec.Profile,
) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	began := time.Now()
	if s.Address != "" {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Address)
		took := time.Since(began)
		if err != nil {
			return 0, err
		}
		return took, conn.Close()
	}
	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx,
		&httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { began = time.Now() }}), http.MethodGet, s.URL, nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("User-Agent", "tappet-probe")
	request.Header.Set(wire.WorkerHeader, worker.Label)
	request.Header.Set(wire.ZoneHeader, worker.Zone)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	// A service that rejects a request does so quickly, so that must not count as a sample.
	_, err = io.Copy(io.Discard, io.LimitReader(response.Body, 1<<20))
	if response.StatusCode >= 500 || response.StatusCode == http.StatusTooManyRequests {
		err = errors.New(response.Status)
	}
	return time.Since(began), err
}
