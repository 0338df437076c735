package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"tappet/internal/cli/command"
	"tappet/internal/pki"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

const joinVariable = "TAPPET_JOIN"

// Enrol fills the folder of certificates by the join token, if one is given and has not been spent on that folder.
// Without --control or Consul, the token also says where a control plane is.
func (f *MemberFlags) Enrol(ctx context.Context, roles ...spec.Role) error {
	text := cmp.Or(f.join, os.Getenv(joinVariable))
	if text == "" {
		return nil
	}
	token, err := pki.ParseJoinToken(text)
	if err != nil {
		return command.Usagef("--join: %w", err)
	}
	if f.Certs == "" {
		return command.Usagef("--join needs --certs, the folder in which to keep the certificate")
	}
	addresses := f.Control
	if len(addresses) == 0 {
		addresses = []string{token.Address}
		if f.Consul.Address == "" && os.Getenv("CONSUL_HTTP_ADDR") == "" {
			f.Control = addresses
		}
	}
	err = token.Join(f.Certs, func(request []byte) (pki.Issued, error) {
		return enrol(ctx, addresses, token, link.EnrolRequest{Request: request, Roles: roles})
	})
	if err != nil {
		return fmt.Errorf("cannot join: %w", err)
	}
	return nil
}

// enrol asks again with the same key, so an answer that was lost does not waste the token.
func enrol(
	ctx context.Context,
	addresses []string,
	token pki.JoinToken,
	request link.EnrolRequest,
) (pki.Issued, error) {
	const rounds = 5
	retry := backoff.New(200*time.Millisecond, 2*time.Second)
	for round := 1; ; round++ {
		issued, err := askEach(addresses, func(address string) (pki.Issued, error) {
			return link.AskToEnrol(ctx, address, token, request)
		})
		if err == nil || errors.Is(err, link.ErrRefused) || round == rounds || !retry.Wait(ctx) {
			return issued, err
		}
	}
}

func askEach(addresses []string, ask func(address string) (pki.Issued, error)) (pki.Issued, error) {
	var failures []error
	for _, address := range addresses {
		issued, err := ask(address)
		if err == nil {
			return issued, nil
		}
		failures = append(failures, fmt.Errorf("the control plane at %s: %w", address, err))
	}
	return pki.Issued{}, cmp.Or(errors.Join(failures...), errors.New("no control plane is known"))
}

// renewCertificate keeps the certificate of a member that joined fresh, until ctx ends.
func (m *Member) renewCertificate(ctx context.Context) {
	// It exceeds the time in which a new file is taken up.
	const lookEvery = 1500 * time.Millisecond
	retry := backoff.New(time.Second, time.Minute)
	lastFailure := ""
	for m.Credentials != nil && backoff.Sleep(ctx, lookEvery) {
		if due := m.Credentials.RenewsAt(); due.IsZero() || time.Now().Before(due) {
			continue
		}
		issued, err := askEach(m.ControlPlanes(), func(address string) (pki.Issued, error) {
			return link.AskToRenew(ctx, address, m.Credentials)
		})
		if err == nil {
			err = m.Credentials.Renew(issued)
		}
		if err == nil {
			lastFailure = ""
			retry.Reset()
			continue
		}
		if cause := link.Cause(err); cause != lastFailure && ctx.Err() == nil {
			lastFailure = cause
			m.Log.Warn("cannot renew the certificate; still trying", "expires", m.Credentials.Expires(), "error", err)
		}
		retry.Wait(ctx)
	}
}
