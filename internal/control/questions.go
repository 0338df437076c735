package control

import (
	"context"
	"io"
	"sync"
	"time"

	"google.golang.org/grpc"

	"tappet/internal/observe/logs"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// askMethod has a peer put a question to its own workers.
const askMethod link.Method[link.Question, link.Answer] = "Ask"

const answerTimeout = 3 * time.Second

// askAll asks every worker, on its link to this control plane or to a peer.
func (p *Plane) askAll(ctx context.Context, question link.Question) link.Answer {
	askers := []func() link.Answer{func() link.Answer { return p.askOwn(ctx, question) }}
	var unlinked []string
	p.mu.Lock()
	for address := range p.roster.peers {
		askers = append(askers, func() link.Answer { return p.askPeer(ctx, address, question) })
	}
	for _, w := range p.topology.Workers {
		if s := p.roster.members[keyOf(spec.RoleWorker, w)]; (s == nil || !s.linked) && !w.Direct() {
			unlinked = append(unlinked, w.Label)
		}
	}
	p.mu.Unlock()
	answer := gather(askers, question)
	answer.Silent = append(answer.Silent, unlinked...)
	return answer
}

func gather(askers []func() link.Answer, question link.Question) (all link.Answer) {
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, ask := range askers {
		asking.Go(func() {
			answer := ask()
			mu.Lock()
			defer mu.Unlock()
			all.Silent = append(all.Silent, answer.Silent...)
			all.Append(answer.Answer)
			if question.Output != nil {
				all.Lines = logs.Merge(all.Lines, answer.Lines, question.Output.Tail)
			}
		})
	}
	asking.Wait()
	return all
}

func (p *Plane) askOwn(ctx context.Context, question link.Question) link.Answer {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var askers []func() link.Answer
	if question.Journal != nil {
		askers = append(askers, func() link.Answer { return link.Answer{Answer: p.xds.Journal(*question.Journal)} })
	}
	p.mu.Lock()
	for stream, report := range p.roster.own {
		if report.Role == spec.RoleWorker {
			askers = append(askers, func() link.Answer { return stream.ask(ctx, report.Profile.Label, question) })
		}
	}
	p.mu.Unlock()
	return gather(askers, question)
}

func (s *memberStream) ask(ctx context.Context, label string, question link.Question) link.Answer {
	question.ID = s.lastQuestion.Add(1)
	answered := make(chan link.Answer, 1)
	s.awaited.Store(question.ID, answered)
	defer s.awaited.Delete(question.ID)
	for questions := s.questions; ; questions = nil {
		select {
		case questions <- &question:
		case answer := <-answered:
			return answer.SignedBy(label)
		case <-ctx.Done():
			return link.Answer{Silent: []string{label}}
		}
	}
}

func (s *memberStream) deliver(answers map[int64]link.Answer) {
	for id, answer := range answers {
		if answered, awaited := s.awaited.LoadAndDelete(id); awaited {
			answered.(chan link.Answer) <- answer
		}
	}
}

func (p *Plane) askPeer(ctx context.Context, address string, question link.Question) link.Answer {
	answer := link.Answer{Silent: []string{"the workers of the control plane at " + address}}
	_ = askMethod.Converse(ctx, address, p.options.Credentials, link.Conversation[link.Question, link.Answer]{
		Send: func(_ context.Context, send func(*link.Question) error) { _ = send(&question) },
		Receive: func(a *link.Answer) error {
			answer = *a
			return io.EOF
		},
	})
	return answer
}

func (p *Plane) answerPeer(conn grpc.BidiStreamingServer[link.Question, link.Answer]) error {
	if err := p.admitPeer(conn.Context()); err != nil {
		return err
	}
	question, err := conn.Recv()
	if err != nil {
		return err
	}
	answer := p.askOwn(conn.Context(), *question)
	return conn.Send(&answer)
}
