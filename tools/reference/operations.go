package main

import (
	"fmt"
	"strings"

	"github.com/prometheus/client_golang/prometheus"

	"tappet/internal/control"
	"tappet/internal/control/api"
	"tappet/internal/daemon/controlplane"
	"tappet/internal/observe/audit"
	"tappet/internal/observe/logs"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/queued"
	"tappet/internal/spec/access"
	"tappet/internal/store"
)

// operation describes one route.
type operation struct {
	pattern, summary string
	// request and reply are values of the bodies' types. Request is nil if there is no body.
	request, reply any
	// parameters are "query NAME" or "header NAME", then a colon and a description.
	parameters []string
	needs      api.Needs
}

// raw stands for a body that is not JSON, and open for JSON that is not described.
type (
	raw  struct{}
	open struct{}
)

func op(pattern, summary string, request, reply any, parameters ...string) operation {
	return operation{pattern: pattern, summary: summary, request: request, reply: reply, parameters: parameters}
}

const tagHeader = "header x-tapp-tag: The call's tag."

var callOperations = []operation{
	op("POST /function/{name}", "Call a function. Any method will do, and a path and a query may follow.", raw{}, raw{},
		tagHeader, "header x-tapp-revision: A revision's name, or new.", "header x-request-id: An id for the logs."),
	op(
		"POST /async-function/{name}",
		"Queue a call. PUT will do too, and a path and a query may follow.",
		raw{},
		queued.Accepted{},
		tagHeader,
		"header x-tapp-delay: How long to wait first, such as 90s.",
		"header x-tapp-order: Calls with one value run one at a time.",
		"header Idempotency-Key: A repeat gets the first call's id.",
		"header X-Callback-Url: Where to post the result.",
	),
	op("GET /calls/{id}", "Describe a queued call.", nil, queued.Call{}),
	op("DELETE /calls/{id}", "Cancel a call that has not started.", nil, queued.Call{}),
	op("GET /calls/{id}/result", "Get the function's reply.", nil, raw{}),
}

var nothing struct{}

var adminOperations = []operation{
	op("GET /healthz", "Answer while the process runs.", nil, raw{}),
	op("GET /readyz", "Answer 200 once a configuration has been rolled out.", nil, raw{}),
	op("GET /metrics", "Get the metrics, for Prometheus.", nil, raw{}),
	op("GET /v1/status", "Describe the whole system.", nil, admin.Status{},
		"query await: A version to wait for, for up to a second."),

	op("GET /v1/releases", "List the stored releases, newest first.", nil, []store.Entry{}),
	op("GET /v1/releases/{version}", "Get one release whole.", nil, store.Release{}),
	op("POST /v1/releases", "Store a release.", admin.Apply{}, admin.Applied{},
		"query attempt: Any id. With it, work that takes long answers pending, and the request is sent again.",
		"query check: With false, new revisions are not started first.",
		"query ask: With true, a change that has hazards is refused."),
	op("POST /v1/rollouts", "Promote, finish or abort a rollout.", admin.MoveRollout{}, store.Entry{}),
	op("POST /v1/restarts", "Replace a function's instances.", admin.Restart{}, admin.Restarted{}),
	op("POST /v1/code/lacking", "Find which blobs of code must be uploaded.", admin.Digests{}, admin.Digests{}),
	op("PUT /v1/code/{digest}", "Upload a blob.", raw{}, nothing),
	op("GET /v1/code/{digest}", "Download a blob.", nil, raw{},
		"query manifest: The digest of the manifest that lists it."),
	op("POST /v1/restores", "Serve a backup's newest release.", admin.Restore{}, store.Entry{}),
	op("POST /v1/restores/history", "Add an older release to the history.", store.Release{}, false),
	op("GET /v1/records", "Get tokens' hashes, encrypted secrets and revocations, for a backup.", nil, access.Records{}),

	op("POST /v1/logs", "Get what a function has printed.", logs.Query{}, logs.Answer{}),
	op("GET /v1/calls", "List recent calls, with their offers.", nil, admin.Calls{},
		"query id: Only those with this request id.", "query limit: From 1 to 500. The default is 50.",
		"query under_way: With true, only those that have not ended."),
	op("GET /v1/traffic", "Get the rates of the last 10 s.", nil, admin.Traffic{}),
	op("POST /v1/queued", "List asynchronous calls.", queued.Query{}, queued.Answer{}),
	op("POST /v1/queued/purge", "Remove some that have ended. Repeat it until `purged` is absent.",
		queued.Query{}, queued.Answer{}),
	op("GET /v1/queued/{id}", "Describe one.", nil, queued.Answer{}),
	op("GET /v1/queued/{id}/result", "Get its reply, of up to 1 MiB.", nil, queued.Answer{}),
	op("POST /v1/queued/{id}/retry", "Queue it again.", nil, queued.Answer{}),
	op("POST /v1/queued/{id}/cancel", "Cancel it.", nil, queued.Answer{}),
	op("POST /v1/audit", "Count where calls ran.", audit.Query{}, audit.Report{}),
	op("GET /v1/actions", "List who did what.", nil, audit.ActionLog{}, "query since: A time. It is required."),

	op("POST /v1/drains", "Drain a member or a zone, or use it again.", admin.Drain{}, admin.Drain{}),
	op("DELETE /v1/workers/{label}", "Forget a worker that has gone.", nil, nothing),
	op("DELETE /v1/controllers/{label}", "Forget a controller that has gone.", nil, nothing),
	op("DELETE /v1/gateways/{label}", "Forget a gateway that has gone.", nil, nothing),
	op("POST /v1/invitations", "Make a join token.", admin.Invite{}, admin.Invited{}),
	op(
		"POST /v1/revocations",
		"Revoke a member. An admin may also readmit one.",
		admin.RevokeMember{},
		admin.RevokeMember{},
	),
	op("GET /v1/admissions", "List open invitations, and revoked members.", nil, admin.Admissions{}),

	op("GET /v1/tokens", "List the tokens.", nil, []access.Token{}),
	op("POST /v1/tokens", "Make a token.", admin.NewToken{}, admin.CreatedToken{}),
	op("DELETE /v1/tokens/{name}", "Revoke a token.", nil, nothing),
	op("GET /v1/secrets", "List the secrets, without their values.", nil, []admin.Secret{}),
	op("POST /v1/secrets", "Set a secret.", admin.SetSecret{}, admin.Secret{}),
	op("DELETE /v1/secrets/{name}", "Delete a secret.", nil, nothing, "query project: The secret's project."),
	op("DELETE /v1/keys/{name}", "Revoke a gateway key.", nil, store.Entry{}),

	op("GET /v1/dashboard/release", "Sum up the release that is served.", nil, open{}),
	op("GET /v1/dashboard/version", "Sum up a release, and compare it with another.", nil, open{},
		"query version: Its version.", "query against: The other's."),
	op("GET /v1/dashboard/plan", "Get a tag's order of offers.", nil, open{}, "query tag: The tag.",
		"query zone: The gateway's."),
	op("POST /v1/dashboard/what-if", "Find where some tags' calls would go.", open{}, open{}),
	op("POST /v1/dashboard/verdicts", "Find which tags would fail.", open{}, open{}),
	op("GET /debug/pprof/", "List Go's profiles, which are below this path.", nil, raw{}),
	op("GET /debug/pprof/profile", "Take a CPU profile.", nil, raw{}, "query seconds: For how long."),
}

// servedOperations adds what the server says that each route needs. It fails unless the two have the same routes.
func servedOperations() (all []operation, _ error) {
	served := map[string]api.Needs{"GET /healthz": {}, "GET /readyz": {}}
	for _, route := range controlplane.Routes(&control.Plane{}, prometheus.NewRegistry()) {
		served[route.Pattern] = route.Needs
	}
	for _, o := range adminOperations {
		needs, isServed := served[o.pattern]
		if !isServed {
			return nil, fmt.Errorf("the server has no route %s", o.pattern)
		}
		o.needs = needs
		all = append(all, o)
		delete(served, o.pattern)
	}
	if len(served) > 0 {
		return nil, fmt.Errorf("these routes need a description in tools/reference: %v", served)
	}
	return all, nil
}

func callAPITable() (string, error) {
	rows := [][]string{{"Request", "Does"}}
	for _, o := range callOperations {
		rows = append(rows, []string{code(o.pattern), o.summary})
	}
	return table(rows), nil
}

func adminAPITable() (string, error) {
	all, err := servedOperations()
	rows := [][]string{{"Request", "Does", "Role", "Project"}}
	for _, o := range all {
		role := strings.ReplaceAll(code(string(o.needs.Role)), "``", "no token")
		rows = append(rows, []string{code(o.pattern), o.summary, role, map[bool]string{true: "yes"}[o.needs.Scoped]})
	}
	return table(rows), err
}
