package control

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"time"

	"tappet/internal/control/api"
	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/link"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/access"
)

// longestInvitation bounds how long a join token may lie about.
const longestInvitation = 30 * 24 * time.Hour

var errNoMemberRole = errors.New("the role is worker, controller or gateway")

func isMemberRole(role spec.Role) bool {
	return role != spec.RoleControl && slices.Contains(spec.Roles, role)
}

// Invite stores a join token's hash, and returns the token.
func (p *Plane) Invite(ctx context.Context, request admin.Invite) (admin.Invited, error) {
	invitation := access.Invitation{
		Role: request.Role, Label: request.Label, Zone: request.Zone, Sets: slices.Concat(request.Sets),
		Expires: time.Now().UTC().Add(request.ValidFor),
	}
	_, err := p.options.Credentials.Issuer()
	switch {
	case !isMemberRole(request.Role):
		err = errNoMemberRole
	case request.ValidFor <= 0 || request.ValidFor > longestInvitation:
		err = errors.New("a join token is valid for up to 30d")
	}
	if err := cmp.Or(err, pki.Request{Identity: invitation.Identity()}.Check()); err != nil {
		return admin.Invited{}, api.Invalid(err)
	}
	token := pki.JoinToken{Secret: access.NewSecret(), Pin: p.options.Credentials.Pin(), Address: p.options.Address}
	invited := admin.Invited{Invitation: invitation, Token: token.Text()}
	invitation.Hash = access.Hash(token.Secret)
	err = p.changeRecords(ctx, func(r *access.Records) error {
		r.Invitations = append(r.Invitations, invitation)
		return r.CheckSize()
	})
	if err != nil {
		return admin.Invited{}, err
	}
	p.LogAction(ctx, "invited a member", "member", invitation.Identity().Describe())
	return invited, nil
}

// Admissions lists the invitations that are open, and the members that have been revoked.
func (p *Plane) Admissions(context.Context) (admin.Admissions, error) {
	records, err := p.knownRecords()
	all := admin.Admissions{Invitations: []access.Invitation{}, Revoked: append(spec.Revocations{}, records.Revoked...)}
	for _, invitation := range records.Invitations {
		if invitation.UsedBy == "" && time.Now().Before(invitation.Expires) {
			invitation.Hash = ""
			all.Invitations = append(all.Invitations, invitation)
		}
	}
	return all, err
}

// RevokeMember shuts a member out and ends its invitations, or lets its label be used again.
func (p *Plane) RevokeMember(ctx context.Context, request admin.RevokeMember) (admin.RevokeMember, error) {
	var err error
	if request.Role, err = p.roleOf(request); err != nil {
		return request, api.Invalid(err)
	}
	if request.Readmit {
		return request, p.readmit(ctx, request)
	}
	err = p.changeRecords(ctx, func(r *access.Records) error {
		r.Invitations = slices.DeleteFunc(r.Invitations, func(i access.Invitation) bool {
			return i.Role == request.Role && i.Label == request.Label
		})
		revocation := spec.Revocation{Role: request.Role, Label: request.Label, At: time.Now().UTC()}
		if i := r.Revoked.Find(request.Role, request.Label); i >= 0 {
			revocation.At = after(r.Revoked[i].At)
		}
		r.Revoked = r.Revoked.Union(spec.Revocations{revocation})
		return nil
	})
	if err == nil {
		p.LogAction(ctx, "revoked a member", "role", request.Role, "label", request.Label)
	}
	return request, err
}

// after returns now, unless another control plane's clock has put t ahead of that.
func after(t time.Time) time.Time {
	return slices.MaxFunc([]time.Time{time.Now().UTC(), t.Add(time.Millisecond)}, time.Time.Compare)
}

// readmit needs an admin, since it lets a machine in.
func (p *Plane) readmit(ctx context.Context, request admin.RevokeMember) error {
	if principal, known := api.PrincipalOf(ctx); known && !principal.Role.Includes(access.Admin) {
		return api.Forbidden(errors.New("readmitting a member needs the role admin"))
	}
	err := p.changeRecords(ctx, func(r *access.Records) error {
		if !r.Revoked.Bars(request.Role, request.Label) {
			return fmt.Errorf("the %s %q is not revoked", request.Role, request.Label)
		}
		r.Revoked[r.Revoked.Find(request.Role, request.Label)].Readmitted = true
		return nil
	})
	if err == nil {
		p.LogAction(ctx, "readmitted a member", "role", request.Role, "label", request.Label)
	}
	return err
}

// roleOf takes a role that is given at its word, since a stolen machine may not be connected.
// Otherwise it insists on a label that it knows, since a typo would leave the member in.
func (p *Plane) roleOf(request admin.RevokeMember) (spec.Role, error) {
	records, _ := p.knownRecords()
	var roles []spec.Role
	var labels []string
	note := func(role spec.Role, label string) {
		labels = append(labels, label)
		if label == request.Label && !slices.Contains(roles, role) {
			roles = append(roles, role)
		}
	}
	for role, m := range p.Status().Members() {
		if m.Direct() && m.Label == request.Label && cmp.Or(request.Role, spec.RoleWorker) == spec.RoleWorker {
			return "", fmt.Errorf("%q is a direct worker: drain it, or remove it from the project", m.Label)
		}
		note(spec.Role(role), m.Label)
	}
	for _, i := range records.Invitations {
		note(i.Role, i.Label)
	}
	for _, r := range records.Revoked {
		note(r.Role, r.Label)
	}
	switch {
	case request.Role != "" && !isMemberRole(request.Role):
		return "", errNoMemberRole
	case request.Role != "":
		return request.Role, pki.Request{Identity: spec.Identity{Role: request.Role, Label: request.Label}}.Check()
	case len(roles) == 1:
		return roles[0], nil
	case len(roles) > 1:
		return "", fmt.Errorf("%q is both a %s and a %s: say which, with --role", request.Label, roles[0], roles[1])
	}
	return "", source.WithSuggestion(
		fmt.Errorf("no member is named %.70q (for one that is not listed, give --role)", request.Label),
		request.Label, labels,
	)
}

// certifier implements server.Certifier.
type certifier struct{ *Plane }

var errNotInvited = fmt.Errorf("%w: the join token is wrong, or has expired or been revoked", link.ErrRefused)

func findInvitation(records access.Records, secret string) int {
	hash := access.Hash(secret)
	return slices.IndexFunc(records.Invitations, func(i access.Invitation) bool {
		return i.Hash == hash && time.Now().Before(i.Expires)
	})
}

func (c certifier) CheckInvited(secret string) error {
	records, err := c.knownRecords()
	if err == nil && findInvitation(records, secret) < 0 {
		return errNotInvited
	}
	return err
}

// Enrol spends the token in the store first, so that of two machines with one token only one gets a certificate.
func (c certifier) Enrol(
	ctx context.Context,
	secret string,
	roles []spec.Role,
	request *x509.CertificateRequest,
) (pki.Issued, error) {
	issuer, err := c.options.Credentials.Issuer()
	if err != nil {
		return pki.Issued{}, err
	}
	key := access.Hash(string(request.RawSubjectPublicKeyInfo))
	var identity spec.Identity
	var admitted time.Time
	err = c.changeRecords(ctx, func(r *access.Records) error {
		i := findInvitation(*r, secret)
		if i < 0 {
			return errNotInvited
		}
		if cmp.Or(r.Invitations[i].UsedBy, key) != key {
			return fmt.Errorf("%w: the join token has been used", link.ErrRefused)
		}
		if role := r.Invitations[i].Role; !slices.Contains(roles, role) {
			return fmt.Errorf("%w: the join token is for a %s, and is still good for one", link.ErrRefused, role)
		}
		r.Invitations[i].UsedBy = key
		identity = r.Invitations[i].Identity()
		admitted = time.Now()
		if revoked := r.Revoked.Find(identity.Role, identity.Label); revoked >= 0 {
			r.Revoked[revoked].Readmitted = true
			admitted = after(r.Revoked[revoked].At)
		}
		return nil
	})
	if err != nil {
		return pki.Issued{}, err
	}
	c.LogAction(api.WithPrincipal(ctx, access.Principal{Name: "a join token"}), "joined", "member", identity.Describe())
	return issuer.Certify(identity, request.PublicKey, admitted, c.options.MemberLifetime)
}

// Renew needs no store, so that a site which is cut off with its own control plane goes on renewing.
func (c certifier) Renew(current *x509.Certificate) (pki.Issued, error) {
	// Until then, it is not known who has been revoked.
	if _, err := c.knownRecords(); err != nil {
		return pki.Issued{}, err
	}
	admitted, joined := pki.Admitted(current)
	identity, err := pki.IdentityOf(current)
	if err != nil || !joined || time.Now().After(current.NotAfter) {
		return pki.Issued{}, fmt.Errorf("%w: only a valid certificate from a join token is renewed", link.ErrRefused)
	}
	issuer, err := c.options.Credentials.Issuer()
	if err != nil {
		return pki.Issued{}, err
	}
	return issuer.Certify(identity, current.PublicKey, admitted, c.options.MemberLifetime)
}
