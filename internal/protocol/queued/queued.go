// Package queued is what callers, operators and gateways say of asynchronous calls.
package queued

import (
	"slices"
	"strings"
	"time"
)

// State is how far a call has come.
type State string

// All but the first two are final. Only an operator's retry leaves those.
const (
	Queued    State = "queued"
	Running   State = "running"
	Succeeded State = "succeeded"
	Failed    State = "failed"
	// Unknown says that the call may have run, in whole or in part.
	Unknown   State = "unknown"
	Expired   State = "expired"
	Cancelled State = "cancelled"
)

// States lists them all.
var States = []State{Queued, Running, Succeeded, Failed, Unknown, Expired, Cancelled}

// IsFinal reports whether the call has ended.
func (s State) IsFinal() bool { return s != Queued && s != Running }

// Call is what GET /calls/ID gives.
type Call struct {
	ID       string `json:"id"`
	State    State  `json:"state"`
	Function string `json:"function"`
	Tag      string `json:"tag"`
	Project  string `json:"project,omitempty"`
	Trigger  string `json:"trigger,omitempty"`
	// Attempts counts the times that it may have started.
	Attempts int       `json:"attempts"`
	Accepted time.Time `json:"accepted"`
	// Due is when it may next start, or its callback be tried.
	Due     time.Time `json:"due,omitzero"`
	Expires time.Time `json:"expires"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// The rest is of the last attempt. Error is one of Tappet's codes, and empty if the function itself answered.
	Status  int    `json:"status,omitempty"`
	Error   string `json:"error,omitempty"`
	Message string `json:"message,omitempty"`
	Worker  string `json:"worker,omitempty"`
	Zone    string `json:"zone,omitempty"`
	// Next is the id of its follow-up. Callback is "pending", "delivered", or why it was not.
	Next     string `json:"next,omitempty"`
	Callback string `json:"callback,omitempty"`
}

// Accepted answers a new call. ActivationID is for OpenWhisk's clients.
type Accepted struct {
	ID           string `json:"id"`
	ActivationID string `json:"activationId,omitempty"`
}

// KeyLength is that of a call's key, which is in hex. An id is the key, a dot and the label of the gateway that took
// it.
const KeyLength = 26

// ActivationPrefix and a key make the 32 digits that OpenWhisk's clients expect of an id.
const ActivationPrefix = "7a99e7"

// SplitID takes either form of id. The key is empty for anything else, and the gateway for an activation's.
func SplitID(id string) (key, gateway string) {
	key, gateway, _ = strings.Cut(id, ".")
	if len(key) == len(ActivationPrefix)+KeyLength {
		key = strings.TrimPrefix(key, ActivationPrefix)
	}
	if len(key) != KeyLength || strings.Trim(key, "0123456789abcdef") != "" {
		return "", ""
	}
	return key, gateway
}

// Action is what an operator does. All but Purge are for one call.
type Action string

// With no action, calls are listed.
const (
	Show   Action = "show"
	Result Action = "result"
	Retry  Action = "retry"
	Cancel Action = "cancel"
	Purge  Action = "purge"
)

// MaxListed bounds Query.Limit, and MaxResult the result that an operator is sent.
const MaxListed, MaxResult = 1000, 1 << 20

// Query is an operator's. An empty field matches all.
type Query struct {
	Action   Action  `json:"action,omitempty"`
	ID       string  `json:"id,omitempty"`
	States   []State `json:"states,omitempty"`
	Function string  `json:"function,omitempty"`
	Project  string  `json:"project,omitempty"`
	Limit    int     `json:"limit,omitempty"`
	// Attempt is the same for every gateway that is asked, so that those which share a queue act once between them.
	Attempt string `json:"attempt,omitempty"`
}

// Matches reports whether the query asks for the call.
func (q Query) Matches(c Call) bool {
	return (len(q.States) == 0 || slices.Contains(q.States, c.State)) && (q.Function == "" || q.Function == c.Function) &&
		(q.Project == "" || q.Project == c.Project)
}

// Answer is that of one gateway, or of all.
type Answer struct {
	// Calls are newest first.
	Calls  []Call `json:"calls"`
	Result []byte `json:"result,omitempty"`
	// Purged counts the calls that were removed. There may be more, unless it is 0.
	Purged int `json:"purged,omitempty"`
	// Refused says why the call was found, but the action not taken.
	Refused string `json:"refused,omitempty"`
	// Silent names the gateways that gave no answer.
	Silent []string `json:"silent,omitempty"`
}

// Newest keeps so many calls, each once.
func Newest(calls []Call, limit int) []Call {
	slices.SortStableFunc(calls, func(a, b Call) int {
		if order := b.Accepted.Compare(a.Accepted); order != 0 {
			return order
		}
		return strings.Compare(a.ID, b.ID)
	})
	calls = slices.CompactFunc(calls, func(a, b Call) bool { return a.ID == b.ID })
	return calls[:min(len(calls), limit)]
}
