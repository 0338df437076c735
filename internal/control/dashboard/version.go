package dashboard

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	textdiff "github.com/rogpeppe/go-internal/diff"

	"tappet/internal/analysis/diff"
	"tappet/internal/analysis/proof"
	"tappet/internal/control/api"
	"tappet/internal/store"
	"tappet/policy"
)

// version is a stored release, and how it differs from another on today's members.
type version struct {
	summary
	// Against is the other's version, or 0.
	Against int64    `json:"against"`
	Changes []string `json:"changes"`
	// ScriptChanges is a unified diff without its heading.
	ScriptChanges string `json:"script_changes"`
}

func describeVersion(r *http.Request, plane Plane) (*version, error) {
	principal, _ := api.PrincipalOf(r.Context())
	read := func(parameter string) (*store.Release, error) {
		number, err := strconv.ParseInt(r.URL.Query().Get(parameter), 10, 64)
		if err != nil {
			return nil, api.Invalid(errors.New("a version is a whole number"))
		}
		release, err := plane.Release(r.Context(), number)
		return seenBy(principal.Project, &release), err
	}
	after, err := read("version")
	if err != nil {
		return nil, err
	}
	script, found := policy.Parse(after.Script...)
	if found.HasErrors() {
		return nil, errors.New(found.String())
	}
	described := &version{summary: summarise(after, script), Changes: []string{}}
	if !r.URL.Query().Has("against") {
		return described, nil
	}
	before, err := read("against")
	if err != nil {
		return nil, err
	}
	members := plane.Status().Topology()
	report := diff.Between(
		proof.Stored(
			before.Content,
			before.Unenforced(),
			members,
		),
		proof.Stored(after.Content, after.Unenforced(), members),
		"",
	)
	// They would be judged on today's members, and the history says what a version was forced against.
	report.Breaches = nil
	described.Against = before.Version
	described.Changes = report.Lines()
	if report.Same && principal.Project != "" {
		described.Changes = []string{"no change that this token can see: it is not shown other projects"}
	}
	text := string(textdiff.Diff("", wholeScript(before), "", wholeScript(after)))
	described.ScriptChanges = text[max(strings.Index(text, "@@"), 0):]
	return described, nil
}

func wholeScript(r *store.Release) (text []byte) {
	for _, file := range r.Script {
		text = append(text, strings.TrimSuffix(file.Text, "\n")+"\n"...)
	}
	return text
}
