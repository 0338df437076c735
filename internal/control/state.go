package control

import (
	"cmp"
	"slices"
	"time"

	"tappet/discovery"
	"tappet/internal/analysis/proof"
	"tappet/internal/control/release"
	"tappet/internal/control/rollout"
	"tappet/internal/control/roster"
	"tappet/internal/control/snapshot"
	"tappet/internal/spec"
)

// state is all that the loop owns. Its methods do no I/O, and read no clock.
type state struct {
	options Options
	roster  *roster.Roster
	rollout rollout.Rollout

	// stored and discovered are nil until they are known.
	stored     *storedRelease
	discovered *discovery.Topology
	services   services
	supervision
	// serving becomes the stored release once the services that it names are known.
	serving *release.Prepared

	// composed is the topology. It is composed again when an input or the roster's revision has changed.
	composed         *roster.Composition
	inputsChanged    bool
	rosterRevision   int64
	topologyRevision int64

	target *rollout.Generation
	// targetRevision is the topologyRevision that it was last made at. A new release changes that too.
	targetRevision int64
	// applied takes each target that has a new release, with the one before it, unless compileAhead is still busy.
	applied chan change
	// targetProblem says why the target could not be brought up to date.
	targetProblem string
	// behindSince is when a peer was first seen to serve a newer version than behindAt, ours. It is zero while none does.
	behindSince time.Time
	behindAt    int64

	// rejoinedAt is zero until the store has been heard from.
	rejoinedAt time.Time
	// savingSince is when the write of the last good state began. It is zero while there is none under way.
	savingSince time.Time

	// unlogged counts the admin actions that could not be written.
	unlogged int

	allocation allocationRound
	verdicts   []proof.Result
	// exclusions says which members the invariants leave out of plans.
	exclusions []string
	// rejected lists the direct workers whose platform rejects the credentials. It is replaced, never changed.
	rejected []string
}

func newState(options Options) *state {
	s := &state{options: options, services: services{}, composed: &roster.Composition{}, applied: make(chan change)}
	s.dismissed = map[string]time.Time{}
	var remembered discovery.Topology
	if options.Source == nil {
		s.discovered = &discovery.Topology{}
		remembered = options.atStart().Topology
	}
	s.roster = roster.New(remembered)
	return s
}

func (s *state) setStored(stored *storedRelease) {
	s.stored = stored
	s.roster.ForgetMarked(stored.Marks)
	s.inputsChanged = true
}

func (s *state) setDiscovered(topology discovery.Topology) {
	s.discovered = &topology
	s.inputsChanged = true
}

func (s *state) setRejected(worker string, rejected bool) {
	s.rejected = slices.DeleteFunc(slices.Clone(s.rejected), func(other string) bool { return other == worker })
	if rejected {
		s.rejected = append(s.rejected, worker)
	}
}

// reconcile brings the topology, the target and the rollout up to date with the events so far.
func (s *state) reconcile(now time.Time) *snapshot.Snapshot {
	next := &snapshot.Snapshot{
		Address:             s.options.Address,
		Self:                s.options.self(),
		Fleet:               rollout.Fleet{Roster: s.roster.Refresh(now), Profiles: s.profiles},
		Supervised:          s.options.Supervised,
		Held:                s.holds > 0,
		CanAllocate:         s.allocation.ready,
		OwnAllocation:       s.allocation.result,
		Verdicts:            s.verdicts,
		RejectedCredentials: s.rejected,
	}
	next.RejoinedAt = s.noteRestart(now)
	if s.stored == nil || s.discovered == nil {
		next.Behind = s.isBehind(next, now)
		return next
	}
	if !next.Held {
		s.adoptRelease(now)
	}
	s.compose(next.Roster)
	if !next.Held && s.serving != nil {
		s.retarget()
	}
	next.Stored = &s.stored.State
	next.Keyring = s.stored.keyring
	next.Discovered = *s.discovered
	next.Services = s.services.known()
	next.Topology = s.composed.Topology
	next.TopologyRevision = s.topologyRevision
	next.Target = s.target
	next.Disagreement = s.compareOrigins(next)
	next.Holdup = cmp.Or(s.stored.problem, s.slowDisk(now), s.targetProblem)
	if s.target != nil {
		next.Rollout = s.rollout.Advance(s.target, next.Fleet, now)
	}
	next.Behind = s.isBehind(next, now)
	next.Problems = slices.DeleteFunc(
		slices.Concat(
			[]string{next.Disagreement, s.stored.problem, s.slowDisk(now), s.targetProblem},
			[]string{next.Keyring.Problem, s.unloggedProblem()},
			s.stored.Damaged, s.allocation.problems),
		func(problem string) bool { return problem == "" })
	next.Problems = append(next.Problems, s.exclusions...)
	return next
}

func (s *state) adoptRelease(now time.Time) {
	newest := s.stored.prepared
	if s.options.Service != nil && !s.services.want(now, s.serving, newest) {
		return
	}
	if s.serving != newest {
		s.serving = newest
		s.inputsChanged = true
	}
}

func (s *state) compose(view roster.View) {
	if !s.inputsChanged && view.Revision == s.rosterRevision {
		return
	}
	inputs := roster.Inputs{
		Mode: s.options.mode(), Discovered: *s.discovered, Marks: s.stored.Marks, Dismissed: s.dismissed,
	}
	if s.serving != nil {
		inputs.Direct = s.services.directWorkers(s.serving.Settings.Direct, s.options.Service != nil)
		inputs.Features = s.serving.Features(spec.RoleWorker)
	}
	s.composed = view.Compose(inputs)
	s.inputsChanged = false
	s.rosterRevision = view.Revision
	s.topologyRevision++
}

// retarget keeps the last good target if the new one cannot be served.
func (s *state) retarget() {
	if s.targetRevision == s.topologyRevision {
		return
	}
	s.targetRevision = s.topologyRevision
	revoked := s.stored.Marks.Access.Revoked.Barred(spec.RoleGateway)
	target, err := rollout.NextGeneration(s.target, s.serving, s.composed.Topology, revoked...)
	if err != nil {
		s.targetProblem = err.Error()
		return
	}
	if s.target != nil && s.target.Release != target.Release {
		select {
		case s.applied <- change{from: s.target.Config, to: target.Config}:
		default:
		}
	}
	s.target = target
	s.targetProblem = ""
}

// behindGrace is far longer than the store takes to tell every control plane of a release.
const behindGrace = 10 * time.Second

// isBehind is true of a control plane that cannot read, serve or keep a release that its peers serve.
// One that is cut off from the store is left to snapshot.ShouldHandOver's other rules.
func (s *state) isBehind(next *snapshot.Snapshot, now time.Time) bool {
	peerIsAhead := false
	for _, peer := range next.Roster.Peers {
		peerIsAhead = peerIsAhead || peer.Fresh && peer.Version > next.Version()
	}
	if !peerIsAhead || next.Topology.Stale {
		s.behindSince = time.Time{}
		return false
	}
	if s.behindSince.IsZero() || s.behindAt != next.Version() {
		s.behindAt = next.Version()
		s.behindSince = now
	}
	return now.Sub(s.behindSince) > behindGrace
}
