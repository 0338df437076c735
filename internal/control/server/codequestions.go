package server

import (
	"context"
	"errors"
	"fmt"
	"io"

	"google.golang.org/grpc"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

const codeQuestionMethod link.Method[codeQuestion, spec.TaskResult] = "CodeQuestion"

// codeQuestion asks a peer to copy some manifests, or whether it permits a download.
type codeQuestion struct {
	Copy []string `json:"copy,omitempty"`
	// Version is the asker's. Only a later release can permit what that one does not.
	Permits *grant `json:"permits,omitempty"`
	Version int64  `json:"version,omitempty"`
}

// CopyToPeers has every peer copy the manifests. The result is done once any has them, or if there is no peer.
func (s *Server) CopyToPeers(ctx context.Context, manifests []string) spec.TaskResult {
	if len(s.Loop.Snapshot().Roster.Peers) == 0 {
		return spec.TaskResult{State: spec.TaskDone}
	}
	return s.anyPeer(ctx, codeQuestion{Copy: manifests})
}

// anyPeer returns the first answer that is done, or else one that is pending, or else a failure.
func (s *Server) anyPeer(ctx context.Context, question codeQuestion) (best spec.TaskResult) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	peers := s.Loop.Snapshot().Roster.Peers
	answers := make(chan spec.TaskResult, len(peers))
	for address := range peers {
		go func() { answers <- s.askCodeQuestion(ctx, address, question) }()
	}
	for range peers {
		answer := <-answers
		if answer.State == spec.TaskDone {
			return answer
		}
		if best.State != spec.TaskPending {
			best = answer
		}
	}
	return best
}

// askCodeQuestion takes silence for a pending answer. A peer that stays silent is soon none.
func (s *Server) askCodeQuestion(ctx context.Context, address string, question codeQuestion) spec.TaskResult {
	answer := spec.TaskResult{State: spec.TaskPending, Detail: "it does not answer"}
	_ = codeQuestionMethod.Converse(ctx, address, s.Credentials, link.Conversation[codeQuestion, spec.TaskResult]{
		Send: func(_ context.Context, send func(*codeQuestion) error) { _ = send(&question) },
		Receive: func(received *spec.TaskResult) error {
			answer = *received
			return io.EOF
		},
	})
	answer.Detail = fmt.Sprintf("the control plane at %s: %s", address, answer.Detail)
	return answer
}

func (s *Server) answerCodeQuestion(conn grpc.BidiStreamingServer[codeQuestion, spec.TaskResult]) error {
	if err := s.authorizePeer(conn.Context()); err != nil {
		return err
	}
	question, err := conn.Recv()
	if err != nil {
		return err
	}
	answer := spec.TaskResult{State: spec.TaskFailed, Detail: "it keeps no code"}
	switch state, g := s.Loop.Snapshot(), question.Permits; {
	case s.Code == nil:
	case g == nil:
		answer = s.copyAll(conn.Context(), question.Copy)
	default:
		_, granted := s.code.grants.Load(*g)
		if granted || state.Version() > question.Version && state.GivesCode(g.Worker, g.Manifest) {
			answer = spec.TaskResult{State: spec.TaskDone}
		}
	}
	return conn.Send(&answer)
}

func (s *Server) copyAll(ctx context.Context, manifests []string) spec.TaskResult {
	ctx, cancel := context.WithTimeout(ctx, link.TaskWait)
	defer cancel()
	for _, manifest := range manifests {
		switch err := s.CopyCode(ctx, manifest); {
		case errors.Is(err, context.DeadlineExceeded):
			return spec.TaskResult{State: spec.TaskPending, Detail: "copying the code"}
		case err != nil:
			return spec.TaskResult{State: spec.TaskFailed, Detail: err.Error()}
		}
	}
	return spec.TaskResult{State: spec.TaskDone}
}
