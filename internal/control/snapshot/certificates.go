package snapshot

import (
	"fmt"
	"time"

	"tappet/internal/pki"
	"tappet/internal/protocol/admin"
	"tappet/internal/spec"
)

const caSubject = "CA"

// certificateProblems are those of one process. The CA's are alike for all, and so are listed once.
func certificateProblems(role spec.Role, label string, of pki.Expiries, now time.Time) (problems []admin.Problem) {
	subject := admin.Subject(role, label)
	for _, c := range []struct {
		pki.Expiry
		subject, name, remedy string
	}{
		{of.Own, subject, "the certificate of the " + subject, `renew it with "tappet certs issue"`},
		{of.CA, caSubject, "the CA's certificate", "replace the CA, or the intermediate below it"},
		{of.Serving, subject, "the certificate that the " + subject + " shows to callers", "renew its --tls-cert"},
	} {
		if c.Expires.IsZero() || now.Before(c.Due) {
			continue
		}
		kind, verb := admin.ProblemCertificateExpiring, "expires"
		if now.After(c.Expires) {
			kind, verb = admin.ProblemCertificateExpired, "expired"
		}
		text := fmt.Sprintf("%s %s at %s: %s", c.name, verb, c.Expires.UTC().Format(time.RFC3339), c.remedy)
		problems = append(problems, admin.Problem{Kind: kind, Subject: c.subject, Text: text})
	}
	return problems
}

// addCertificateProblems covers the processes that are connected. For the others, see unlinkedProblems.
func (s *Snapshot) addCertificateProblems(status *admin.Status) {
	var problems []admin.Problem
	for p := range s.processes() {
		problems = append(problems, certificateProblems(p.role, p.label, p.Expiries, s.Roster.Time)...)
	}
	addDistinct(status, problems)
}
