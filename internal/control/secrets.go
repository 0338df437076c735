package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"tappet/internal/analysis/proof"
	"tappet/internal/control/api"
	"tappet/internal/pki/seal"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// projectOf returns the project that a request names, or else its token's, or else the main one.
func projectOf(ctx context.Context, named string) (string, error) {
	principal, _ := api.PrincipalOf(ctx)
	project := cmp.Or(named, principal.Project, spec.MainProject)
	return project, api.CheckProject(ctx, project)
}

// SetSecret stores a secret, encrypted. Workers then replace the instances that use it.
func (p *Plane) SetSecret(ctx context.Context, request admin.SetSecret) (admin.Secret, error) {
	project, err := projectOf(ctx, request.Project)
	if err != nil {
		return admin.Secret{}, err
	}
	if err := spec.CheckSecretName(request.Name); err != nil {
		return admin.Secret{}, api.Invalid(err)
	}
	if len(request.Value) == 0 || len(request.Value) > access.MaxSecret {
		return admin.Secret{}, api.Invalid(fmt.Errorf("a stored secret has from 1 byte to %d KiB", access.MaxSecret>>10))
	}
	if err := p.checkListed(ctx, project); err != nil {
		return admin.Secret{}, err
	}
	keys, err := p.keysToSeal(ctx)
	if err != nil {
		return admin.Secret{}, err
	}
	secret := access.Secret{Project: project, Name: request.Name, By: whoAsks(ctx), Key: keys.Public()}
	if secret.Sealed, err = keys.Seal(request.Value); err != nil {
		return admin.Secret{}, err
	}
	if err := p.changeRecords(ctx, func(r *access.Records) error { return putSecret(r, &secret, keys) }); err != nil {
		return admin.Secret{}, err
	}
	p.LogAction(ctx, "set a secret", "project", project, "name", secret.Name)
	return describeSecret(secret, p.storedContent()), nil
}

// keysToSeal makes no new key in place of one that has been lost, which may yet be found.
func (p *Plane) keysToSeal(ctx context.Context) (*seal.Keys, error) {
	records, err := p.readRecords(ctx)
	if err != nil {
		return nil, err
	}
	file := p.options.SecretsKey
	file.MayCreate = file.MayCreate && len(records.Secrets) == 0
	keys, err := file.LoadOrCreate()
	if err != nil {
		return nil, api.Invalid(err)
	}
	return keys, nil
}

func putSecret(r *access.Records, secret *access.Secret, keys *seal.Keys) error {
	secret.Changed = time.Now().UTC()
	size := len(secret.Sealed)
	opensAny := len(r.Secrets) == 0
	for _, other := range r.Secrets {
		opensAny = opensAny || keys.Has(other.Key)
		switch {
		case other.ID() == secret.ID() && !secret.Changed.After(other.Changed):
			// The time is its version, and another control plane's clock may be ahead.
			secret.Changed = other.Changed.Add(time.Millisecond)
		case other.ID() != secret.ID() && other.Project == secret.Project:
			size += len(other.Sealed)
		}
	}
	if !opensAny {
		return errors.New("the stored secrets are under another key than this control plane's --secrets-key")
	}
	if size > access.MaxProjectSecrets {
		return fmt.Errorf("a project's secrets may take %d KiB together", access.MaxProjectSecrets>>10)
	}
	r.Secrets = slices.DeleteFunc(r.Secrets, func(other access.Secret) bool { return other.ID() == secret.ID() })
	r.Secrets = append(r.Secrets, *secret)
	return r.CheckSize()
}

func (p *Plane) storedContent() spec.Content {
	if stored := p.loop.Snapshot().Stored; stored != nil && stored.Release != nil {
		return stored.Release.Content
	}
	return spec.Content{}
}

func describeSecret(s access.Secret, content spec.Content) admin.Secret {
	return admin.Secret{Project: s.Project, Name: s.Name, Changed: s.Changed, By: s.By, UsedBy: usersOf(s.ID(), content)}
}

func usersOf(secretID string, content spec.Content) []string {
	users := []string{}
	for name, t := range content.Triggers {
		if slices.Contains(t.SecretIDs(), secretID) {
			users = append(users, "trigger "+name)
		}
	}
	for name, f := range content.Functions {
		if slices.Contains(f.SecretIDs(), secretID) {
			users = append(users, name)
		}
	}
	slices.Sort(users)
	return users
}

// Secrets lists those of the projects that the request may see.
func (p *Plane) Secrets(ctx context.Context) ([]admin.Secret, error) {
	records, err := p.knownRecords()
	secrets := []admin.Secret{}
	for _, s := range records.Secrets {
		if api.CheckProject(ctx, s.Project) == nil {
			secrets = append(secrets, describeSecret(s, p.storedContent()))
		}
	}
	slices.SortFunc(secrets, func(a, b admin.Secret) int {
		return cmp.Or(cmp.Compare(a.Project, b.Project), cmp.Compare(a.Name, b.Name))
	})
	return secrets, err
}

// DeleteSecret removes a secret that no function uses.
func (p *Plane) DeleteSecret(ctx context.Context, project, name string) error {
	project, err := projectOf(ctx, project)
	if err != nil {
		return err
	}
	newest, err := p.newestStored(ctx, nil)
	if err != nil {
		return err
	}
	id := spec.SecretID(project, name)
	if users := usersOf(id, cmp.Or(newest, &store.Release{}).Content); len(users) > 0 {
		return api.Invalid(
			fmt.Errorf("the secret %q is used by %s: apply a release without it first", name, proof.List(users)),
		)
	}
	err = p.changeRecords(ctx, func(r *access.Records) error {
		i := r.FindSecret(id)
		if i < 0 {
			return fmt.Errorf("the project %.70s has no secret %.70q", project, name)
		}
		r.Secrets = slices.Delete(r.Secrets, i, i+1)
		return nil
	})
	if err == nil {
		p.LogAction(ctx, "deleted a secret", "project", project, "name", name)
	}
	return err
}

// checkSecrets refuses functions that use a secret which is not stored. Under "tappet up" that is only a warning,
// since a secret can be set only once it runs.
func (d *deployment) checkSecrets(ctx context.Context, content spec.Content) error {
	records, _ := d.knownRecords()
	if len(missingSecrets(content, d.project(), records)) == 0 {
		return nil
	}
	records, err := d.readRecords(ctx)
	if err != nil {
		return err
	}
	missing := missingSecrets(content, d.project(), records)
	if d.local || len(missing) == 0 {
		for _, problem := range missing {
			d.warn("%v", problem)
		}
		return nil
	}
	return api.Invalid(fmt.Errorf("%w\nnothing was stored", errors.Join(missing...)))
}

func missingSecrets(content spec.Content, project string, records access.Records) []error {
	return content.MissingSecrets(
		project,
		func(name string) bool { return records.FindSecret(spec.SecretID(project, name)) >= 0 },
	)
}
