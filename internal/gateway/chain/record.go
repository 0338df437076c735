package chain

import (
	"cmp"
	"net/http"
	"time"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/wire"
)

// recordedReply puts a chain's own result in the journal, since no worker sees more than a step.
type recordedReply struct {
	http.ResponseWriter
	request *http.Request
	journal *journal.Journal
	call    journal.UnderWay
	status  int
}

func (r *Runner) record(w http.ResponseWriter, request *http.Request, chain string) *recordedReply {
	reply := &recordedReply{ResponseWriter: w, request: request, journal: r.journal}
	reply.call.Event = journal.Event{
		Call: request.Header.Get(wire.RequestIDHeader), Time: time.Now(), Function: chain, Chain: chain,
		Tag: request.Header.Get(wire.ChosenTagHeader), Proxy: journal.OwnProxy, Outcome: journal.Running,
	}
	r.journal.Begin(&reply.call)
	return reply
}

func (r *recordedReply) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap is for http.ResponseController.
func (r *recordedReply) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r *recordedReply) finish() {
	event := r.call.Event
	event.Took = time.Since(event.Time)
	event.Time = time.Now()
	event.Status = r.status
	event.Outcome = cmp.Or(r.Header().Get(wire.ErrorHeader), journal.OutcomeOf(r.status))
	if r.request.Context().Err() != nil && event.Outcome != journal.OK {
		event.Status = 0
		event.Outcome = journal.HungUp
	}
	r.journal.Finish(&r.call, &event)
}
