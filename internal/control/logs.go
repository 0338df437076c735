package control

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"

	"tappet/internal/admin"
	"tappet/internal/link"
	"tappet/internal/output"
	"tappet/internal/pki"
	"tappet/internal/source"
)

// askMethod has a peer put a query to its own workers.
const askMethod link.Method[output.Query, output.Answer] = "Ask"

const answerTimeout = 3 * time.Second

// Logs asks every worker, on its link to this control plane or to a peer, for a function's output.
func (p *Plane) Logs(ctx context.Context, query output.Query) (output.Answer, error) {
	var names []string
	p.mu.Lock()
	if p.release != nil {
		names = slices.Sorted(maps.Keys(p.release.Functions))
	}
	peers := slices.Collect(maps.Keys(p.roster.peers))
	p.mu.Unlock()
	if !slices.Contains(names, query.Function) {
		return output.Answer{}, admin.Invalid(withSuggestion(fmt.Errorf("no function is named %q", query.Function), source.Suggest(query.Function, names)))
	}
	if query.Tail < 0 || query.Tail > output.MaxTail {
		return output.Answer{}, admin.Invalid(fmt.Errorf("the tail is from 0 to %d lines", output.MaxTail))
	}
	askers := []func() output.Answer{func() output.Answer { return p.askOwn(ctx, query) }}
	for _, address := range peers {
		askers = append(askers, func() output.Answer { return p.askPeer(ctx, address, query) })
	}
	answer := gather(askers, query.Tail)
	for _, w := range p.Status().Workers {
		if !w.Connected && !w.Direct() {
			answer.Silent = append(answer.Silent, w.Label)
		}
	}
	return answer, nil
}

func gather(askers []func() output.Answer, tail int) output.Answer {
	all := output.Answer{Lines: []output.Line{}}
	var mu sync.Mutex
	var asking sync.WaitGroup
	for _, ask := range askers {
		asking.Go(func() {
			answer := ask()
			mu.Lock()
			defer mu.Unlock()
			all.Add(answer, tail)
		})
	}
	asking.Wait()
	return all
}

func (p *Plane) askOwn(ctx context.Context, query output.Query) output.Answer {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	var askers []func() output.Answer
	p.mu.Lock()
	for stream, report := range p.roster.own {
		if report.Role == pki.Worker {
			askers = append(askers, func() output.Answer { return stream.ask(ctx, report.Profile.Label, query) })
		}
	}
	p.mu.Unlock()
	return gather(askers, query.Tail)
}

func (s *memberStream) ask(ctx context.Context, label string, query output.Query) output.Answer {
	id, answered := s.lastQuestion.Add(1), make(chan output.Answer, 1)
	s.awaited.Store(id, answered)
	defer s.awaited.Delete(id)
	for questions := s.questions; ; questions = nil {
		select {
		case questions <- &link.Question{ID: id, Query: query}:
		case answer := <-answered:
			// A worker speaks only for itself.
			for i := range answer.Lines {
				answer.Lines[i].Worker = label
			}
			return output.Answer{Lines: answer.Lines}
		case <-ctx.Done():
			return output.Answer{Silent: []string{label}}
		}
	}
}

func (s *memberStream) deliver(answers map[int64]output.Answer) {
	for id, answer := range answers {
		if answered, awaited := s.awaited.LoadAndDelete(id); awaited {
			answered.(chan output.Answer) <- answer
		}
	}
}

func (p *Plane) askPeer(ctx context.Context, address string, query output.Query) output.Answer {
	answer := output.Answer{Silent: []string{"the workers of the control plane at " + address}}
	_ = askMethod.Converse(ctx, address, p.options.Credentials, link.Conversation[output.Query, output.Answer]{
		Send: func(_ context.Context, send func(*output.Query) error) { _ = send(&query) },
		Receive: func(a *output.Answer) error {
			answer = *a
			return io.EOF
		},
	})
	return answer
}

func (p *Plane) answerPeer(conn grpc.BidiStreamingServer[output.Query, output.Answer]) error {
	if err := p.admitPeer(conn.Context()); err != nil {
		return err
	}
	query, err := conn.Recv()
	if err != nil {
		return err
	}
	answer := p.askOwn(conn.Context(), *query)
	return conn.Send(&answer)
}
