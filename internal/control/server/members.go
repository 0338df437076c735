package server

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"tappet/internal/control/roster"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

type memberConn = grpc.BidiStreamingServer[link.Report, link.DesiredState]

// memberStream is one member's link to this control plane.
type memberStream struct {
	id   roster.StreamID
	conn memberConn
	// report is the latest. asks wakes the sender when the member asks to leave, or for the catalog.
	report atomic.Pointer[link.Report]
	asks   chan struct{}
	questions
}

func (s *Server) serveMember(conn memberConn) error {
	reader := &reportReader{}
	first, _, err := s.receiveReport(conn, reader)
	if err != nil {
		return err
	}
	if err := s.checkLabel(first.Role, first.Profile.Label); err != nil {
		return err
	}
	first.Answers = nil
	stream := &memberStream{
		id:        roster.StreamID(s.lastStream.Add(1)),
		conn:      conn,
		asks:      make(chan struct{}, 1),
		questions: questions{outbox: make(chan *link.Question)},
	}
	stream.report.Store(first)
	s.streams.Store(stream.id, stream)
	defer s.streams.Delete(stream.id)
	s.Loop.UpdateRoster(func(r *roster.Roster) { r.Connect(stream.id, first) })
	defer s.Loop.UpdateRoster(func(r *roster.Roster) { r.Disconnect(stream.id) })

	ctx, stop := context.WithCancelCause(conn.Context())
	defer stop(nil)
	go func() { stop(s.receiveReports(stream, reader)) }()
	return s.sendDesired(ctx, stream, &desiredSender{conn: conn, sent: link.DesiredState{CatalogID: first.CatalogID}})
}

func (s *Server) receiveReports(stream *memberStream, reader *reportReader) error {
	for {
		report, onlyLoad, err := s.receiveReport(stream.conn, reader)
		if err != nil {
			return err
		}
		stream.deliver(report.Answers)
		report.Answers = nil
		previous := stream.report.Swap(report)
		record := func(r *roster.Roster) { r.Report(stream.id, report) }
		// Every member reports its load every second. That alone need not wake the loop.
		if onlyLoad || previous.SameButForLoad(report) {
			s.Loop.UpdateRosterLazily(record)
		} else {
			s.Loop.UpdateRoster(record)
		}
		if previous.Leaving != report.Leaving || previous.HasQueue != report.HasQueue {
			select {
			case stream.asks <- struct{}{}:
			default:
			}
		}
	}
}

// receiveReport sets onlyLoad if nothing else can differ from the last report, whose checks then hold for this one.
func (s *Server) receiveReport(conn memberConn, reader *reportReader) (report *link.Report, onlyLoad bool, err error) {
	if err := conn.RecvMsg(reader); err != nil {
		return nil, false, err
	}
	report = reader.report
	if reader.onlyLoad {
		return report, true, nil
	}
	if err := errors.Join(checkReport(report), s.authorize(conn.Context(), report.Identity())); err != nil {
		s.reject(report.Role, report.Profile.Label, err)
		return nil, false, status.Error(codes.PermissionDenied, err.Error())
	}
	return report, false, nil
}

func checkReport(report *link.Report) error {
	if report.Role != spec.RoleWorker && report.Role != spec.RoleController && report.Role != spec.RoleGateway {
		return errors.New("only workers, controllers and gateways may join")
	}
	if _, err := netip.ParseAddrPort(report.Address); err != nil {
		return fmt.Errorf("its address is not an IP address and port: %w", err)
	}
	// The next release is numbered above it.
	if report.Version < 0 || report.Version > 1<<53 {
		return fmt.Errorf("no release has the version %d", report.Version)
	}
	return report.Profile.Check()
}

// sendDesired sends the member's desired state on each change and on each heartbeat, and passes on questions.
func (s *Server) sendDesired(ctx context.Context, stream *memberStream, sender *desiredSender) error {
	interval := link.Heartbeat
	heartbeat := time.NewTicker(interval)
	defer heartbeat.Stop()
	heartbeatDue := true
	for {
		state := s.Loop.Snapshot()
		report := stream.report.Load()
		if state.ShouldHandOver(report.Version) {
			return status.Error(codes.Unavailable, "this control plane is cut off from the store, and may be out of date")
		}
		if err := s.checkLabel(report.Role, report.Profile.Label); err != nil {
			return err
		}
		if err := sender.send(state, report, heartbeatDue); err != nil {
			return err
		}
		heartbeatDue = false
		if next := sender.heartbeat(); next != interval {
			interval = next
			heartbeat.Reset(interval)
		}
		select {
		case <-state.DesiredChanged:
		case <-stream.asks:
		case <-heartbeat.C:
			heartbeatDue = true
		case question := <-stream.outbox:
			if err := stream.conn.Send(&link.DesiredState{Question: question}); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
