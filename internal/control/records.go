package control

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"tappet/internal/control/api"
	"tappet/internal/control/snapshot"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// knownRecords are those last heard of, which outlast a restart and the store's outage.
func (p *Plane) knownRecords() (access.Records, error) {
	stored := p.loop.Snapshot().Stored
	if stored == nil {
		return access.Records{}, api.NotReady(errors.New("the control plane has yet to hear from its store"))
	}
	return stored.Marks.Access, nil
}

// readRecords asks the store.
func (p *Plane) readRecords(ctx context.Context) (records access.Records, err error) {
	err = p.options.Store.Mark(ctx, func(marks *store.Marks) { records = marks.Access.Clone() })
	return records, api.StoreFailed(err)
}

// Records returns all of them, for a backup.
func (p *Plane) Records(ctx context.Context) (access.Records, error) {
	records, err := p.readRecords(ctx)
	if err == nil {
		p.LogAction(ctx, "took a backup")
	}
	return records, err
}

// changeRecords stores what change makes of them, unless it returns an error, which is then the request's fault.
// It returns once this control plane goes by the result. Change may be called more than once.
func (p *Plane) changeRecords(ctx context.Context, change func(*access.Records) error) error {
	anyRecords := store.Marks{Access: access.Records{RevokedKeys: []string{""}}}
	if err := checkStorable(p.loop.Snapshot(), anyRecords); err != nil {
		return api.Invalid(err)
	}
	var next access.Records
	var refused error
	err := p.options.Store.Mark(ctx, func(marks *store.Marks) {
		next = marks.Access.Clone()
		next.Invitations = slices.DeleteFunc(next.Invitations, func(i access.Invitation) bool {
			return time.Now().After(i.Expires)
		})
		if refused = change(&next); refused == nil {
			marks.Access = next
		}
	})
	if err != nil {
		return api.StoreFailed(err)
	} else if refused != nil {
		return api.Invalid(refused)
	}
	// It is stored, so a slow store's news only delays its effect.
	shown, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	next = next.Clone()
	_, _ = p.loop.await(shown, func(s *snapshot.Snapshot) bool {
		return s.Stored != nil && reflect.DeepEqual(s.Stored.Marks.Access, next)
	})
	return nil
}

// checkListed refuses a project that the main one does not list, since a typo would otherwise go unseen.
func (p *Plane) checkListed(ctx context.Context, project string) error {
	if project == "" || project == spec.MainProject {
		return nil
	}
	newest, err := p.newestStored(ctx, nil)
	if err != nil {
		return err
	}
	if newest == nil || newest.Settings.Projects[project].Tags == nil {
		return api.Invalid(spec.UnlistedProject(project))
	}
	return nil
}

// whoAsks names the request's principal.
func whoAsks(ctx context.Context) string {
	principal, _ := api.PrincipalOf(ctx)
	return principal.String()
}
