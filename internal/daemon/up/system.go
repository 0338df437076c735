package up

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"tappet/discovery"
	"tappet/internal/cli/command"
	"tappet/internal/code/blobs"
	"tappet/internal/code/pack"
	"tappet/internal/control"
	"tappet/internal/daemon/up/watch"
	"tappet/internal/project"
	"tappet/internal/protocol/admin"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/store"
	"tappet/internal/util/sorting"
)

// system is the control plane together with the processes around it.
type system struct {
	*control.Plane
	children *children
	// static is nil when the topology comes through Consul.
	static *discovery.Static

	path        string
	out, errors io.Writer
	log         *slog.Logger

	// serving is the last project that was applied, and badEdit what is wrong with the files now.
	serving *project.Project
	badEdit atomic.Pointer[string]
	// warnings are those of serving.
	warnings source.Diagnostics
	// spentReason is the "force" in the tests that has been used, or was there from the start.
	spentReason string

	code    *blobs.Store
	packer  pack.Packer
	watched atomic.Pointer[watchedSources]
	// lastTried has the functions of the last edit that was packed, whether or not it was applied.
	lastTried map[string]spec.Function
	// isOutdated reports whether there is a newer edit than the one being applied. It is nil during the start.
	isOutdated func() bool
}

// Status adds what only the supervisor knows.
func (s *system) Status() admin.Status {
	status := s.Plane.Status()
	for role, members := range map[spec.Role][]admin.Member{
		spec.RoleWorker: status.Workers, spec.RoleController: status.Controllers, spec.RoleGateway: status.Gateways,
	} {
		for i := range members {
			members[i].Pid = s.children.pid(role, members[i].Label)
		}
	}
	if problem := s.badEdit.Load(); problem != nil {
		status.AddProblem(admin.ProblemControlPlane, "", "the last edit is not being served: %s", *problem)
	}
	return status
}

func (s *system) read() (*project.Project, source.Diagnostics) {
	loaded, diagnostics := project.Load(s.path)
	if loaded == nil {
		return nil, diagnostics
	}
	diagnostics = slices.Concat(diagnostics, loaded.UnreadKeys, missingPrograms(loaded))
	for _, w := range loaded.Settings.Direct {
		if w.Platform.Service != "" && s.static != nil {
			diagnostics.Errorf(source.Pos{File: s.path}, "give --consul", "the worker %q is a service in Consul", w.Label)
		}
	}
	// Without a script every call may go anywhere, which a deleted or half-replaced file must not bring about.
	if s.serving != nil && len(s.serving.ScriptFiles) > 0 && len(loaded.ScriptFiles) == 0 {
		diagnostics.Errorf(source.Pos{File: s.serving.ScriptFiles[0].Name},
			"put it back, or restart to run without a script", "the script has gone")
	}
	if diagnostics.HasErrors() {
		loaded = nil
	}
	return loaded, diagnostics.Sorted()
}

func (s *system) report(diagnostics source.Diagnostics) {
	if len(diagnostics) > 0 {
		fmt.Fprintln(s.errors, strings.TrimSpace(diagnostics.String()))
	}
}

// load returns nil if the project has errors, which it has printed.
func (s *system) load() *project.Project {
	loaded, diagnostics := s.read()
	s.report(diagnostics)
	s.warnings = diagnostics
	return loaded
}

const (
	startTimeout = time.Minute
	// changeTimeout is how long a change waits for new members before it goes out without them.
	changeTimeout = 15 * time.Second
)

func (s *system) start(ctx context.Context, first *project.Project) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go func() {
		select {
		case err := <-s.children.died:
			fail(err)
		case <-ctx.Done():
		}
	}()
	// The first generation goes out at once, with no members in Consul's case:
	// a controller registers only when it has one.
	if _, err := s.apply(ctx, first); err != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	status, err := s.Await(ctx, func(status admin.Status) bool {
		for role, m := range status.Members() {
			if m.Rejected != "" {
				fail(fmt.Errorf("the Envoy of the %s %q rejected its configuration: %s", role, m.Label, m.Rejected))
			}
		}
		return len(status.Gateways) > 0 && len(unready(status, first)) == 0 && status.Settled
	})
	if err != nil {
		return fmt.Errorf("%w; not ready: %s", context.Cause(ctx), strings.Join(unready(status, first), ", "))
	}
	return nil
}

// unready names the project's members, and the gateways, that cannot take calls by the newest generation.
func unready(status admin.Status, p *project.Project) []string {
	waiting := absent(status, p, func(m admin.Member) bool { return m.Healthy && m.Current })
	for _, gateway := range status.Gateways {
		if !gateway.Healthy || !gateway.Current || gateway.Version < status.StoredVersion {
			waiting = append(waiting, gateway.Label)
		}
	}
	return waiting
}

// absent names the project's members that the status lacks, has otherwise, or has in a state that is not good.
func absent(status admin.Status, p *project.Project, good func(admin.Member) bool) (labels []string) {
	check := func(profiles []spec.Profile, members []admin.Member) {
		for _, want := range profiles {
			if !want.Direct() && !slices.ContainsFunc(members, func(m admin.Member) bool {
				return m.Label == want.Label && m.Zone == want.Zone && max(m.Weight, 1) == max(want.Weight, 1) &&
					sorting.SameItems(m.Sets, want.Sets) && good(m)
			}) {
				labels = append(labels, want.Label)
			}
		}
	}
	check(p.Workers, status.Workers)
	check(p.Controllers, status.Controllers)
	return labels
}

// errOutdated keeps the next edit from waiting for one that hangs as it starts.
var errOutdated = errors.New("there is a newer edit")

// reload is silent if only a source was touched, and its code is the same. A build does that.
func (s *system) reload(ctx context.Context, watcher *watch.Watcher, projectChanged bool) {
	next, diagnostics := s.read()
	if next != nil && s.hasNewWarning(diagnostics) {
		// That is how half of an edit to two files looks, such as a script whose worker has gone.
		watcher.AwaitCompanion(ctx)
	}
	if watcher.Changed() || ctx.Err() != nil {
		return
	}
	if projectChanged {
		s.report(diagnostics)
	}
	if next == nil {
		s.refuseEdit(strings.TrimSpace(diagnostics.String()))
		return
	}
	began := time.Now()
	tried := s.lastTried
	if err := s.pack(ctx, next); err != nil {
		s.lastTried = nil
		fmt.Fprintln(s.errors, err)
		s.refuseEdit(err.Error())
		return
	}
	if !projectChanged && reflect.DeepEqual(tried, next.Functions) {
		return
	}
	version, err := s.apply(ctx, next)
	if errors.Is(err, errOutdated) {
		s.lastTried = nil
		return
	}
	if err != nil {
		s.report(source.Diagnostics{{Pos: source.Pos{File: s.path}, Severity: source.Error, Message: err.Error()}})
		s.refuseEdit(err.Error())
		return
	}
	s.badEdit.Store(nil)
	s.warnings = diagnostics
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	status, _ := s.Await(ctx, func(status admin.Status) bool {
		return status.Version >= version && status.Settled && len(status.Checking()) == 0 ||
			len(status.Rejections(version)) > 0
	})
	for _, rejection := range status.Rejections(version) {
		fmt.Fprintln(s.errors, rejection)
	}
	if lagging := status.Lagging(version); len(lagging) > 0 {
		fmt.Fprintf(s.out, "reloaded: version %d, but these do not have it yet: %s\n", version, strings.Join(lagging, ", "))
		return
	}
	fmt.Fprintf(s.out, "reloaded: version %d, in %s\n", version, time.Since(began).Round(time.Millisecond))
}

func (s *system) hasNewWarning(warnings source.Diagnostics) bool {
	return slices.ContainsFunc(warnings, func(warning source.Diagnostic) bool {
		return !slices.ContainsFunc(
			s.warnings,
			func(known source.Diagnostic) bool { return known.Message == warning.Message },
		)
	})
}

func (s *system) refuseEdit(problem string) {
	s.badEdit.Store(&problem)
	fmt.Fprintf(s.errors, "not reloaded: version %d keeps serving\n", s.Plane.Status().Version)
}

// apply starts the new members first, then changes policy and topology as one, and stops the old members last.
func (s *system) apply(ctx context.Context, next *project.Project) (version int64, err error) {
	judged, err := s.guard(ctx, next)
	if err != nil {
		return 0, err
	}
	resume := func() {}
	if s.serving != nil {
		resume = s.Supervisor().Hold(ctx)
	}
	defer resume()
	started, err := s.children.start(next)
	if err != nil {
		return 0, err
	}
	if version, err = s.commit(ctx, next, judged); err != nil {
		s.children.stop(started)
		return 0, err
	}
	s.children.setProfiles(next)
	s.Supervisor().SetProfiles(ctx, next.Workers, next.Controllers)
	if s.static != nil {
		s.static.Set(s.children.topology(next))
	}
	if s.serving != nil {
		s.awaitMembers(ctx, version, next, started, s.children.others(next))
	}
	if s.serving != nil && len(judged.breaches) > 0 {
		s.spentReason = judged.reason
	}
	s.serving = next
	return version, nil
}

func (s *system) awaitMembers(ctx context.Context, version int64, next *project.Project, started, leavers []*member) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	among := func(members []*member, m admin.Member) bool {
		return slices.ContainsFunc(members, func(own *member) bool { return own.address == m.Address })
	}
	// Nothing goes out while the plane is held, so leavers keep serving until the generation without them has.
	s.Supervisor().Dismiss(ctx, addressesOf(leavers))
	_, _ = s.Await(ctx, func(status admin.Status) bool {
		return status.StoredVersion >= version && !slices.ContainsFunc(slices.Concat(status.Workers, status.Controllers),
			func(m admin.Member) bool { return among(leavers, m) }) &&
			len(absent(status, next, func(m admin.Member) bool { return m.Healthy || !among(started, m) })) == 0
	})
	s.children.stop(leavers)
}

// commit stores nothing when only the topology has changed, unless that was forced and the history must say so.
func (s *system) commit(ctx context.Context, next *project.Project, judged verdict) (int64, error) {
	content, current := next.Content(), s.Plane.Status().StoredVersion
	unenforced := next.System().NotHeld(nil)
	if stored, err := s.Release(ctx, current); err == nil && len(judged.breaches) == 0 {
		enforcesAlike := slices.Equal(stored.Unenforced(), unenforced)
		stored.Enforcement = nil
		if enforcesAlike && reflect.DeepEqual(stored.Content, content.WithStandIns()) {
			return current, nil
		}
	}
	request := admin.Apply{
		Content: content, Author: admin.Author(), Note: "tappet up", Force: judged.reason, Attempt: rand.Text(),
		Warn: func(warning string) { fmt.Fprintln(s.errors, "warning:", warning) },
	}
	if next.Name != spec.MainProject && len(next.Functions) > 0 {
		request.Project = next.Name
	}
	progress := func(text string) { fmt.Fprintln(s.errors, command.Printable(text)) }
	entry, err := admin.UntilDone(ctx, progress, func() (store.Entry, error) {
		entry, err := s.Supervisor().Apply(ctx, request, judged.breaches, unenforced)
		if errors.As(err, new(admin.PendingError)) && s.isOutdated != nil && s.isOutdated() {
			return entry, errOutdated
		}
		return entry, err
	})
	return entry.Version, err
}
