package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"syscall"
	"time"

	"tappet/discovery"
	"tappet/internal/control/keyring"
	"tappet/internal/control/release"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// storedRelease is the store's state, with the newest release that may be served. Nobody changes one.
type storedRelease struct {
	store.State
	// prepared is nil if there is none. If it is not the stored release, problem says why.
	prepared *release.Prepared
	problem  string
	keyring  keyring.Keyring
}

// releaseFollower parses each stored release and writes it to disk, so that the loop never waits for either.
// It is the only writer of the last good state.
type releaseFollower struct {
	*Plane
	stored store.State
	// newest is the last stored release that passed its checks, and accepted the last that may also be served.
	newest, accepted *release.Prepared
	// checked is the release that was last looked at, and invalid says what is wrong with it.
	checked *store.Release
	invalid string
	// keyring was opened from keyringOf.
	keyring   keyring.Keyring
	keyringOf access.Records
	// posted is what the loop was last told.
	posted      *storedRelease
	writeFailed bool
	// saved is what the file was last written from.
	saved savedInputs
}

// savedInputs is all that the last good state is made from. Making that state goes through every member.
type savedInputs struct {
	release          *release.Prepared
	marks            store.Marks
	hasTarget        bool
	topologyRevision int64
}

func (a savedInputs) equal(b savedInputs) bool {
	return a.release == b.release && a.hasTarget == b.hasTarget && a.topologyRevision == b.topologyRevision &&
		reflect.DeepEqual(a.marks, b.marks)
}

// saveEvery is how often the last good state is brought up to date, and a failed write tried again.
const saveEvery = 250 * time.Millisecond

// followStore returns when ctx ends.
func (p *Plane) followStore(ctx context.Context) {
	// states holds only the latest, so that the store never waits.
	states := make(chan store.State, 1)
	var watch sync.WaitGroup
	defer watch.Wait()
	watch.Go(func() {
		p.options.Store.Watch(ctx, func(latest store.State) {
			select {
			case <-states:
			default:
			}
			states <- latest
		})
	})
	f := &releaseFollower{Plane: p}
	select {
	case f.stored = <-states:
	case <-ctx.Done():
		return
	}
	for _, damage := range f.stored.Damaged {
		p.options.Log.Error("starting without a damaged file", "problem", damage)
	}
	ticker := time.NewTicker(saveEvery)
	defer ticker.Stop()
	for {
		f.openKeyring()
		f.prepare()
		f.post(f.accept())
		select {
		case f.stored = <-states:
		case <-ticker.C:
			// While a release waits for the disk, accept does the writing.
			if f.newest == f.accepted {
				began := time.Now()
				_ = f.save(f.accepted)
				ticker.Reset(saveEvery + 2*debounce(time.Since(began), len(f.loop.Snapshot().Roster.Members)))
			}
		case <-ctx.Done():
			_ = f.save(f.accepted)
			return
		}
	}
}

// openKeyring shuts revoked members out before the loop hears of the records, so that they are sent nothing more.
// While a secret cannot be opened it tries again, since the key may be put in place.
func (f *releaseFollower) openKeyring() {
	records := f.stored.Marks.Access
	if reflect.DeepEqual(records, f.keyringOf) && f.keyring.Problem == "" {
		return
	}
	f.keyringOf = records
	f.keyring = keyring.Open(records, f.options.SecretsKey)
	f.server.Revoke(records.Revoked)
}

// prepare keeps the last good release if the stored one is not valid.
func (f *releaseFollower) prepare() {
	stored := cmp.Or(f.stored.Release, release.Empty)
	if stored == f.checked {
		return
	}
	f.checked = stored
	f.invalid = ""
	prepared, err := f.preparer.Prepare(stored, f.accepted)
	if err == nil {
		f.newest = prepared
		return
	}
	f.invalid = fmt.Sprintf("version %d cannot be served: %v", stored.Version, err)
	f.options.Log.Error("keeping the last good release", "refused", stored.Version, "error", err)
	if lastGood := f.options.atStart().Stored.Release; f.newest == nil && lastGood != nil {
		f.newest, _ = f.preparer.Prepare(lastGood, nil)
	}
}

// accept puts a new release on disk before anybody is given it, so that no restart can go back on it.
// It returns what keeps the stored release from being served, if anything does.
func (f *releaseFollower) accept() (problem string) {
	// Without discovery, the store itself is on this disk.
	file := f.options.LastGood
	if f.newest != f.accepted && file != nil && f.options.Source != nil && !file.Holds(storedOf(f.newest)) {
		if err := f.save(f.newest); err != nil {
			return fmt.Sprintf("version %d is not served until it can be written to disk: %v", f.newest.Version, cause(err))
		}
	}
	f.accepted = f.newest
	return f.invalid
}

// cause leaves out the name of a temporary file, which differs on each try.
func cause(err error) error {
	if errno, isErrno := errors.AsType[syscall.Errno](err); isErrno {
		return errno
	}
	return err
}

func (f *releaseFollower) post(problem string) {
	next := &storedRelease{State: f.stored, prepared: f.accepted, problem: problem, keyring: f.keyring}
	if last := f.posted; last != nil && last.Release == next.Release && last.prepared == next.prepared &&
		last.problem == next.problem && reflect.DeepEqual(last.Marks, next.Marks) &&
		last.keyring.ID == next.keyring.ID && last.keyring.Problem == next.keyring.Problem &&
		last.Identity.Equal(next.Identity) && slices.Equal(last.Damaged, next.Damaged) {
		return
	}
	f.posted = next
	f.loop.post(func(s *state) { s.setStored(next) })
}

// save writes the last good state with this release. It logs a failure once.
func (f *releaseFollower) save(r *release.Prepared) error {
	if f.options.LastGood == nil || r == nil {
		return nil
	}
	latest := f.loop.Snapshot()
	inputs := savedInputs{r, f.stored.Marks, latest.Target != nil, latest.TopologyRevision}
	if inputs.equal(f.saved) && !f.writeFailed {
		return nil
	}
	good := f.options.atStart()
	good.Stored = store.State{Release: storedOf(r), Marks: f.stored.Marks}
	if latest.Target != nil {
		good.Topology = latest.Discovered
		good.Services = latest.Services
		if f.options.Source == nil {
			good.Topology = latest.Roster.WithJoined(discovery.Topology{}, f.options.mode())
			good.Topology.Problems = nil
		}
	}
	began := time.Now()
	f.loop.postLazily(func(s *state) { s.savingSince = began })
	err := f.options.LastGood.Write(good)
	f.loop.postLazily(func(s *state) { s.savingSince = time.Time{} })
	if err != nil && !f.writeFailed {
		f.options.Log.Error("cannot keep the last good state on disk", "error", err)
	}
	f.saved = inputs
	f.writeFailed = err != nil
	return err
}

// slowDisk returns a problem while a write takes so long that it holds up new releases.
func (s *state) slowDisk(now time.Time) string {
	const slowWrite = 2 * time.Second
	if s.savingSince.IsZero() || now.Sub(s.savingSince) < slowWrite {
		return ""
	}
	return fmt.Sprintf("no new version is served until a write to disk ends, which has taken over %s", slowWrite)
}

func storedOf(r *release.Prepared) *store.Release {
	if r.Release == release.Empty {
		return nil
	}
	return r.Release
}
