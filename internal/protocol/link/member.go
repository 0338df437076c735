package link

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"sync"
	"time"

	"tappet/internal/pki"
	"tappet/internal/spec"
	"tappet/internal/spec/features"
	"tappet/internal/store"
	"tappet/internal/util/backoff"
)

// Member keeps one process joined to some control plane. Set the exported fields, then call Run.
type Member struct {
	// ControlPlanes returns the addresses to try.
	ControlPlanes func() []string
	Credentials   *pki.Credentials
	Log           *slog.Logger
	// Describe fills in a report, but for Leaving and the acknowledgements. It sets Idle whenever there are no calls.
	Describe func() Report
	// Apply puts a desired state into effect. Once it returns, that counts as acknowledged.
	Apply func(*DesiredState)
	// Answer may be nil.
	Answer func(*Question) Answer
	// Held is what it reports until it has been given a desired state: the release that it had before a restart.
	Held store.Origin

	// catalog is the last one received. Only Run's goroutine touches it, or writes last.
	catalog *spec.Catalog

	mu sync.Mutex
	// last is the newest desired state, without its catalog.
	last            DesiredState
	joined, leaving bool
	// ignored says that the control plane's last message had no desired state.
	ignored bool
	wake    chan struct{}
	answers map[int64]Answer
	// streams counts those that have been opened, and address is where the last leads.
	streams int
	address string
	// codeFrom is set before Apply, which may begin a download.
	codeFrom string
}

// A member tries every control plane once in this time, which doubles while none answers.
// The longest is well within what a rollout and the roster wait for a member to return.
const firstRetry, longestRetry = 20 * time.Millisecond, time.Second

// Run returns when ctx ends.
func (m *Member) Run(ctx context.Context) {
	m.mu.Lock()
	if m.last.Generation == "" {
		m.last.Store, m.last.Version = m.Held.Store, m.Held.Version
	}
	m.mu.Unlock()
	retry := backoff.New(firstRetry, longestRetry)
	// logged has the last cause that was logged for each address.
	logged := map[string]string{}
	var rotation Rotation
	for ctx.Err() == nil {
		addresses := m.ControlPlanes()
		delay := retry.NextBackOff()
		if len(addresses) == 0 {
			retry.Reset()
			backoff.Sleep(ctx, delay)
		}
		for range addresses {
			address := rotation.Next(addresses)
			m.mu.Lock()
			m.streams++
			m.address = address
			m.mu.Unlock()
			err := Join.Converse(ctx, address, m.Credentials, Conversation[Report, DesiredState]{m.report, m.receive})
			wasJoined := m.setJoined(false)
			if wasJoined {
				retry.Reset()
				clear(logged)
				delay = retry.NextBackOff()
			}
			if cause := Cause(err); ctx.Err() == nil && cause != logged[address] {
				logged[address] = cause
				m.Log.Warn("no link to a control plane; still trying", "address", address, "error", err)
			}
			if wasJoined && m.last.ReconnectJitter > 0 {
				backoff.Sleep(ctx, rand.N(min(m.last.ReconnectJitter, longestRetry)))
			}
			// After a link that may have lasted days, the list is read again.
			if !backoff.Sleep(ctx, delay/time.Duration(len(addresses))) || wasJoined {
				break
			}
		}
	}
}

func (m *Member) setJoined(joined bool) (was bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	was, m.joined = m.joined, joined
	return was
}

var knownFeatures = sync.OnceValue(func() []string {
	return features.Known(reflect.TypeFor[struct {
		spec.Catalog
		spec.Web
		spec.QueueConfig
	}]())
})

func (m *Member) report(ctx context.Context, send func(*Report) error) {
	wake := make(chan struct{}, 1)
	m.mu.Lock()
	m.wake, m.answers = wake, nil
	m.mu.Unlock()
	ticker := time.NewTicker(Heartbeat)
	defer ticker.Stop()
	// justSent is nil when the next report must be sent, whatever it says.
	var justSent *Report
	for {
		m.mu.Lock()
		last, leaving, answers := m.last, m.leaving, m.answers
		m.answers = nil
		m.mu.Unlock()
		report := m.Describe()
		report.Features = knownFeatures()
		report.Generation = last.Generation
		report.Version = last.Version
		report.Store = last.Store
		report.CatalogID = last.CatalogID
		report.Drained = last.Drained
		report.Idle = report.Idle && last.Drained
		report.Leaving = leaving
		report.Answers = answers
		if last.SlowHeartbeat && justSent != nil && justSent.SameButForLoad(&report) {
			justSent = nil
		} else {
			if send(&report) != nil {
				return
			}
			justSent = &report
		}
		select {
		case <-wake:
			justSent = nil
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (m *Member) receive(desired *DesiredState) error {
	m.setJoined(true)
	if desired.Question != nil && m.Answer != nil {
		m.answer(desired.Question)
	}
	if desired.Question == nil {
		m.mu.Lock()
		m.ignored = desired.Generation == ""
		m.codeFrom = desired.CodeFrom
		m.mu.Unlock()
	}
	if desired.Generation == "" {
		return nil
	}
	// A control plane that starts while Consul is down knows the release, but not the store's id.
	if desired.Store == "" && desired.Version == m.last.Version {
		desired.Store = m.last.Store
	}
	if desired.CatalogDelta != nil {
		var err error
		if desired.Catalog, err = desired.CatalogDelta.open(m.catalog, m.last.CatalogID); err != nil {
			return err
		}
		m.catalog, desired.CatalogDelta = desired.Catalog, nil
	}
	m.Apply(desired)
	m.mu.Lock()
	changed := desired.Generation != m.last.Generation || desired.Catalog != nil || desired.Drained != m.last.Drained
	m.last = *desired
	m.last.Catalog = nil
	m.last.Secrets = nil
	m.mu.Unlock()
	if changed {
		m.ReportNow()
	}
	return nil
}

// answer does not hold up desired states while it waits for tasks, or reads the disk.
func (m *Member) answer(question *Question) {
	m.mu.Lock()
	stream := m.streams
	m.mu.Unlock()
	reply := func() {
		defer m.ReportNow()
		answer := m.Answer(question)
		m.mu.Lock()
		defer m.mu.Unlock()
		// On a later stream, the id is another question's.
		if m.streams != stream {
			return
		}
		if m.answers == nil {
			m.answers = map[int64]Answer{}
		}
		m.answers[question.ID] = answer
	}
	if len(question.Tasks) > 0 || question.Audit != nil || question.Queued != nil {
		go reply()
	} else {
		reply()
	}
}

// ReportNow sends a report without waiting for the next one that is due.
func (m *Member) ReportNow() {
	m.mu.Lock()
	defer m.mu.Unlock()
	select {
	case m.wake <- struct{}{}:
	default:
	}
}

// IsLeaving reports whether Leave has been called.
func (m *Member) IsLeaving() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.leaving
}

// Leave asks to be taken out of every plan, and returns when that is done.
// It gives up when ctx ends, or if no control plane is there that could do it.
func (m *Member) Leave(ctx context.Context) {
	const aloneLimit, limit = 2 * time.Second, 20 * time.Second
	m.mu.Lock()
	m.leaving = true
	m.mu.Unlock()
	m.ReportNow()
	began := time.Now()
	for lastJoined := began; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		m.mu.Lock()
		joined, drained := m.joined && !m.ignored, m.last.Drained
		m.mu.Unlock()
		if joined {
			lastJoined = time.Now()
		}
		if drained {
			return
		}
		if time.Since(lastJoined) > aloneLimit || time.Since(began) > limit {
			m.Log.Warn("stopping although no control plane has confirmed that calls go elsewhere")
			return
		}
	}
}
