package server

import (
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"tappet/internal/control/roster"
	"tappet/internal/observe/logs"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// askMethod has a peer put a question to its own workers.
const askMethod link.Method[link.Question, link.Answer] = "Ask"

// A member may have to read a year's counts, or a whole queue.
const answerTimeout, readingTimeout = 3 * time.Second, 15 * time.Second

// Ask puts a question to every member that it concerns, on its link to this control plane or to a peer.
func (s *Server) Ask(ctx context.Context, question link.Question) link.Answer {
	state := s.Loop.Snapshot()
	askers := []func() link.Answer{func() link.Answer { return s.askLocal(ctx, question) }}
	for address := range state.Roster.Peers {
		askers = append(askers, func() link.Answer { return s.askPeer(ctx, address, question) })
	}
	answer := gather(askers, question)
	if question.Queued != nil {
		for key, seen := range state.Roster.Members {
			if seen.HasQueue && !seen.Linked {
				answer.Silent = append(answer.Silent, key.Label)
			}
		}
		return answer
	}
	for _, w := range state.Topology.Workers {
		if !state.Roster.Members[roster.KeyOf(spec.RoleWorker, w)].Linked && !w.Direct() {
			answer.Silent = append(answer.Silent, w.Label)
		}
	}
	return answer
}

// AskWorker gives tasks to the worker with a label. If it does not answer them all, there are no results.
func (s *Server) AskWorker(ctx context.Context, label string, tasks []spec.Task) []spec.TaskResult {
	question := link.Question{Worker: label, Tasks: tasks}
	for _, task := range tasks {
		if task.Kind == spec.TaskCheck {
			question.Secrets = append(question.Secrets, s.Loop.Snapshot().Keyring.Secrets(task.Definition.SecretIDs())...)
		}
	}
	answer := s.askLocal(ctx, question)
	for address, peer := range s.Loop.Snapshot().Roster.Peers {
		hasIt := slices.ContainsFunc(peer.Members, func(report *link.Report) bool {
			return report.Role == spec.RoleWorker && report.Profile.Label == label
		})
		if answer.Results == nil && hasIt {
			ctx, cancel := context.WithTimeout(ctx, answerTimeout+time.Second)
			answer = s.askPeer(ctx, address, question)
			cancel()
		}
	}
	if len(answer.Results) != len(tasks) {
		return nil
	}
	return answer.Results
}

// gather asks all at once, and merges the answers.
func gather(askers []func() link.Answer, question link.Question) (all link.Answer) {
	answers := make(chan link.Answer, len(askers))
	for _, ask := range askers {
		go func() { answers <- ask() }()
	}
	for range askers {
		answer := <-answers
		all.Silent = append(all.Silent, answer.Silent...)
		all.Append(answer.Answer)
		all.Skips = append(all.Skips, answer.Skips...)
		all.Results = append(all.Results, answer.Results...)
		all.Queued = append(all.Queued, answer.Queued...)
		all.Records = append(all.Records, answer.Records...)
		all.Rolls = append(all.Rolls, answer.Rolls...)
		all.ActionLogs = append(all.ActionLogs, answer.ActionLogs...)
		if question.Output != nil {
			all.Lines = logs.Merge(all.Lines, answer.Lines, question.Output.Tail)
		}
	}
	return all
}

func (s *Server) askLocal(ctx context.Context, question link.Question) link.Answer {
	timeout := answerTimeout
	if question.Audit != nil || question.Queued != nil {
		timeout = readingTimeout
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var askers []func() link.Answer
	if question.Journal != nil {
		askers = append(askers, func() link.Answer { return link.Answer{Answer: s.XDS.Journal(*question.Journal)} })
	}
	if question.Audit != nil || question.ActionsSince != nil {
		askers = append(askers, func() link.Answer { return s.AnswerOwn(question) })
	}
	isAsked := func(report *link.Report) bool { return report.Role == spec.RoleWorker && question.ActionsSince == nil }
	if question.Journal != nil {
		isAsked = func(report *link.Report) bool { return report.Role == spec.RoleWorker || report.HasJournal }
	}
	if question.Queued != nil {
		isAsked = func(report *link.Report) bool { return report.HasQueue }
	}
	if question.Worker != "" {
		// Tasks hold a function's definition. Of two processes with the label, only the one in the plans may have that.
		planned, _ := s.Loop.Snapshot().Worker(question.Worker)
		isAsked = func(report *link.Report) bool {
			return roster.KeyOfReport(report) == roster.KeyOf(spec.RoleWorker, planned)
		}
	}
	for _, value := range s.streams.Range {
		stream := value.(*memberStream)
		if report := stream.report.Load(); isAsked(report) {
			askers = append(askers, func() link.Answer { return stream.ask(ctx, report, question) })
		}
	}
	return gather(askers, question)
}

// questions matches one member's answers, which come in its reports, to what it was asked.
type questions struct {
	outbox chan *link.Question
	lastID atomic.Int64
	// pending maps a question's id to the channel for its answer.
	pending sync.Map
}

func (q *questions) ask(ctx context.Context, member *link.Report, question link.Question) link.Answer {
	label := member.Profile.Label
	question.ID = q.lastID.Add(1)
	answered := make(chan link.Answer, 1)
	q.pending.Store(question.ID, answered)
	defer q.pending.Delete(question.ID)
	select {
	case q.outbox <- &question:
	case <-ctx.Done():
	}
	select {
	case answer := <-answered:
		return answer.SignedBy(member.Role, label)
	case <-ctx.Done():
		return link.Answer{Silent: []string{label}}
	}
}

func (q *questions) deliver(answers map[int64]link.Answer) {
	for id, answer := range answers {
		if answered, isPending := q.pending.LoadAndDelete(id); isPending {
			answered.(chan link.Answer) <- answer
		}
	}
}

func (s *Server) askPeer(ctx context.Context, address string, question link.Question) link.Answer {
	answer := link.Answer{Silent: []string{"the workers of the control plane at " + address}}
	// Any failure leaves the peer's workers listed as silent.
	_ = askMethod.Converse(ctx, address, s.Credentials, link.Conversation[link.Question, link.Answer]{
		Send: func(_ context.Context, send func(*link.Question) error) { _ = send(&question) },
		Receive: func(a *link.Answer) error {
			answer = *a
			return io.EOF
		},
	})
	return answer
}

func (s *Server) answerPeer(conn grpc.BidiStreamingServer[link.Question, link.Answer]) error {
	if err := s.authorizePeer(conn.Context()); err != nil {
		return err
	}
	question, err := conn.Recv()
	if err != nil {
		return err
	}
	answer := s.askLocal(conn.Context(), *question)
	return conn.Send(&answer)
}
