package admin

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"time"

	"tappet/internal/spec"
	"tappet/internal/store"
)

// Rollout is a function's, while it is under way.
type Rollout struct {
	Function string `json:"function"`
	Revision string `json:"revision"`
	Previous string `json:"previous"`
	// Step counts from 1, and Since is when it began.
	Step  int                `json:"step"`
	Steps []spec.RolloutStep `json:"steps"`
	Since time.Time          `json:"since"`
	Zones []RolloutZone      `json:"zones"`
	// Cramped names the workers that have no room for both revisions, and keep the old one below 100%.
	Cramped []string `json:"cramped,omitempty"`
	// Awaits is what keeps the step from ending, and Abort why the rollout must. Either may be empty.
	Awaits string `json:"awaits,omitempty"`
	Abort  string `json:"abort,omitempty"`
}

// RolloutZone sums up one zone's workers. New counts from the step's start, and Old from the rollout's.
type RolloutZone struct {
	Name    string     `json:"name"`
	Percent float64    `json:"percent"`
	New     spec.Tally `json:"new"`
	Old     spec.Tally `json:"old"`
}

// These start the notes of versions that only carry on with an earlier one.
const (
	RolloutNote = "rollout of "
	ResolveNote = "resolved the tag of "
)

var rolloutNote = regexp.MustCompile(`^` + RolloutNote + `(\S+), revision [0-9a-f]{12}: `)

// RolloutOf returns the function whose rollout a version has moved on or ended, or "".
func RolloutOf(e store.Entry) string {
	if found := rolloutNote.FindStringSubmatch(e.Note); found != nil {
		return found[1]
	}
	return ""
}

// AutomaticAuthor is in the history for what a control plane does by itself.
const AutomaticAuthor = "tappet"

// CarriesOn reports whether a version is such a one. An author's own note may start with the same words.
func CarriesOn(e store.Entry) bool {
	isOurs := strings.HasPrefix(e.Note, ResolveNote) || strings.HasPrefix(e.Note, RevokeKeyNote)
	return RolloutOf(e) != "" || e.Author == AutomaticAuthor && isOurs
}

// RolloutAction is what an operator does to a rollout.
type RolloutAction string

// Promote ends the step, Finish all steps, and Abort the rollout.
const (
	Promote RolloutAction = "promote"
	Finish  RolloutAction = "finish"
	Abort   RolloutAction = "abort"
)

// MoveRollout asks for an action on a function's rollout.
type MoveRollout struct {
	Function string        `json:"function"`
	Action   RolloutAction `json:"action"`
	Author   string        `json:"author"`
}

// MoveRollout returns the version that it has stored.
func (c *Client) MoveRollout(ctx context.Context, request MoveRollout) (store.Entry, error) {
	return ask[store.Entry](ctx, c, http.MethodPost, "/v1/rollouts", request)
}

// Restart asks for a function's instances to be replaced. Like an Apply, it is sent again after a PendingError.
type Restart struct {
	Function string `json:"function"`
	Attempt  string `json:"attempt"`
}

// Restarted lists workers by label. Failed has the reason for each, and its output.
type Restarted struct {
	Done []string `json:"done"`
	// Idle had no instance to replace.
	Idle   []string          `json:"idle,omitempty"`
	Silent []string          `json:"silent,omitempty"`
	Failed map[string]string `json:"failed,omitempty"`
}

// Restart replaces a function's instances on every worker.
func (c *Client) Restart(ctx context.Context, request Restart) (Restarted, error) {
	return ask[Restarted](ctx, c, http.MethodPost, "/v1/restarts", request)
}
