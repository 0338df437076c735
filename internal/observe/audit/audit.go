// Package audit says where calls ran, by the workers' own records, and what is not known.
package audit

import "time"

// Kept is how long records are kept.
const Kept = 400 * 24 * time.Hour

// Query asks about the calls from Since until now. Since is a whole hour. An empty field matches all.
type Query struct {
	Since    time.Time `json:"since"`
	Tag      string    `json:"tag,omitempty"`
	Function string    `json:"function,omitempty"`
	Project  string    `json:"project,omitempty"`
	// Hourly keeps each hour's calls apart.
	Hourly bool `json:"hourly,omitempty"`
}

// Kind is what the calls of one count have in common.
type Kind struct {
	Tag      string `json:"tag"`
	Project  string `json:"project"`
	Function string `json:"function"`
	Revision string `json:"revision"`
	Zone     string `json:"zone"`
	// Version is the release that the worker held.
	Version int64 `json:"version"`
}

// Matches reports whether the query asks for such calls.
func (q Query) Matches(k Kind) bool {
	return (q.Tag == "" || q.Tag == k.Tag) && (q.Function == "" || q.Function == k.Function) &&
		(q.Project == "" || q.Project == k.Project)
}

// Count is the calls of one kind that a worker ran.
type Count struct {
	Worker string `json:"worker,omitempty"`
	Kind
	// Hour is set for an hourly query.
	Hour  time.Time `json:"hour,omitzero"`
	Calls int64     `json:"calls"`
}

// Gap is a period of which there is no whole record. Without a Worker, it is not known which workers there were.
type Gap struct {
	Worker string    `json:"worker,omitempty"`
	Zone   string    `json:"zone,omitempty"`
	From   time.Time `json:"from"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}

// Record is one worker's answer.
type Record struct {
	Worker string  `json:"worker"`
	Counts []Count `json:"counts,omitempty"`
	// Begins is when the record does. What came before is for the control plane to judge.
	Begins time.Time `json:"begins"`
	Gaps   []Gap     `json:"gaps,omitempty"`
	// Stops are from an orderly stop to the next start, when the worker ran nothing.
	Stops []Gap `json:"stops,omitempty"`
}

// Roll is who one control plane has seen.
type Roll struct {
	// Plane is its label. The roll is whole from Begins on, which is zero if no call can be older than it.
	Plane   string              `json:"plane"`
	Begins  time.Time           `json:"begins,omitzero"`
	Workers map[string]Presence `json:"workers"`
	// Peers is by label.
	Peers map[string]Presence `json:"peers"`
}

// Presence is when somebody was in the system. Last is rounded up, so that it is seldom written.
type Presence struct {
	Zone   string    `json:"zone,omitempty"`
	Direct bool      `json:"direct,omitempty"`
	First  time.Time `json:"first"`
	Last   time.Time `json:"last"`
}

// Action is something that was done, or refused, through the admin API.
type Action struct {
	Time time.Time `json:"time"`
	// Plane is the label of the control plane that was asked.
	Plane   string            `json:"plane"`
	Who     string            `json:"who"`
	What    string            `json:"what"`
	Details map[string]string `json:"details,omitempty"`
}

// MaxActions bounds an answer.
const MaxActions = 10_000

// ActionLog is the newest actions, oldest first.
type ActionLog struct {
	// Plane is a control plane's label, or empty for the log of all.
	Plane   string   `json:"plane,omitempty"`
	Actions []Action `json:"actions"`
	// Missing says what the list leaves out.
	Missing []string `json:"missing"`
}
