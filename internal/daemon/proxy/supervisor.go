package proxy

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"tappet/envoy"
	"tappet/internal/cli/command"
	"tappet/internal/daemon"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

type supervisor struct {
	*daemon.Member
	envoy        *envoy.Proxy
	address      string
	drainTimeout time.Duration
	healthDelay  time.Duration
	serving      servingPair
	// accessLog is nil unless calls are logged to a file.
	accessLog *accessLog
	// helpers is nil for a controller.
	helpers        *helpers
	helperFailed   <-chan error
	ready, drained atomic.Bool
	// failingHealth says that Envoy calls itself unready, though it serves.
	failingHealth atomic.Bool
	alarms        alarms
}

func (s *supervisor) run(shutdown command.Shutdown, announce func()) error {
	if err := errors.Join(s.passCredentials(), s.passServing()); err != nil {
		return err
	}
	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	registered, deregister := context.WithCancel(ctx)
	defer deregister()
	tasks.Go(func() {
		s.Join(ctx, daemon.Behaviour{
			Address: s.address,
			Describe: func(r *link.Report) {
				r.Ready = s.ready.Load()
				r.Idle = s.drained.Load() && s.envoy.Idle(ctx)
				s.alarms.describe(r)
				if s.helpers != nil {
					s.helpers.describe(r)
				}
			},
			Apply: s.apply,
		})
	})
	tasks.Go(func() { s.passControlPlanes(ctx) })
	tasks.Go(func() { s.followServing(ctx) })
	tasks.Go(func() { s.followShedding(ctx) })
	tasks.Go(func() { s.followHangUps(ctx, shutdown) })
	tasks.Go(func() {
		s.RotateCredentials(ctx, func() {
			if err := s.passCredentials(); err != nil {
				s.Log.Error("cannot give Envoy its new certificate", "error", err)
			}
		})
	})
	tasks.Go(func() {
		s.followReadiness(ctx, sync.OnceFunc(func() {
			announce()
			if s.Role == spec.RoleController {
				tasks.Go(func() { s.Register(registered, s.address) })
			}
		}))
	})
	failed := make(chan error, 1)
	tasks.Go(func() { failed <- s.envoy.Run(ctx) })
	var helperErr error
	select {
	case err := <-failed:
		return err
	case helperErr = <-s.helperFailed:
		// Envoy still works, so let its calls finish before we exit with the error.
	case <-shutdown.Asked.Done():
	}

	// The queue's calls need Envoy and its configuration, so they end first.
	if s.helpers != nil {
		s.helpers.events.drain(shutdown.Forced)
	}
	s.warnBalancers(shutdown.Forced)
	s.Link.Leave(shutdown.Forced)
	deregister()
	finishing, cancel := context.WithTimeout(shutdown.Forced, s.drainTimeout)
	defer cancel()
	s.envoy.Drain(finishing)
	if finishing.Err() != nil {
		s.Log.Warn("stopping with calls perhaps still running")
	}
	return helperErr
}

// warnBalancers gives them time to move away. Meanwhile the gateway is a full member, and gets every change.
func (s *supervisor) warnBalancers(ctx context.Context) {
	if s.Role != spec.RoleGateway || s.healthDelay == 0 {
		return
	}
	s.failingHealth.Store(true)
	defer s.failingHealth.Store(false)
	if s.envoy.FailHealth(ctx) {
		s.Log.Info("failing the health path, and taking calls until balancers have moved away", "for", s.healthDelay)
		backoff.Sleep(ctx, s.healthDelay)
	}
}

func (s *supervisor) passCredentials() error {
	if s.Credentials == nil {
		return nil
	}
	return s.envoy.SetCredentials(s.Credentials.PEM())
}

func (s *supervisor) followReadiness(ctx context.Context, onReady func()) {
	for pause := time.Duration(0); backoff.Sleep(ctx, pause); {
		ready := s.envoy.Ready(ctx) || s.failingHealth.Load() && s.ready.Load()
		if s.ready.Swap(ready) != ready {
			s.Link.ReportNow()
		}
		pause = 20 * time.Millisecond
		if ready {
			pause = 500 * time.Millisecond
			onReady()
		}
	}
}

// passControlPlanes keeps resolving the control planes' names for Envoy. If a lookup fails, the last answer stays.
func (s *supervisor) passControlPlanes(ctx context.Context) {
	const resolveEvery = 5 * time.Second
	var names []string
	var passed []netip.AddrPort
	answers := map[string][]netip.AddrPort{}
	var resolved time.Time
	for pause := time.Duration(0); backoff.Sleep(ctx, pause); pause = 50 * time.Millisecond {
		current := s.ControlPlanes()
		if slices.Equal(current, names) && time.Since(resolved) < resolveEvery {
			continue
		}
		names = current
		resolved = time.Now()
		var all []netip.AddrPort
		for _, name := range names {
			if addresses := resolve(ctx, name); len(addresses) > 0 {
				answers[name] = addresses
			}
			all = append(all, answers[name]...)
		}
		slices.SortFunc(all, netip.AddrPort.Compare)
		all = slices.Compact(all)
		if slices.Equal(all, passed) {
			continue
		}
		if err := s.envoy.SetControlPlanes(all); err != nil {
			s.Log.Error("cannot tell Envoy where the control planes are", "error", err)
			continue
		}
		passed = all
	}
}

func resolve(ctx context.Context, name string) (addresses []netip.AddrPort) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	host, service, _ := net.SplitHostPort(name)
	port, _ := net.DefaultResolver.LookupPort(ctx, "tcp", service)
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for _, ip := range ips {
		addresses = append(addresses, netip.AddrPortFrom(ip.Unmap(), uint16(port)))
	}
	return addresses
}
