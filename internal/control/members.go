package control

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"tappet/internal/protocol/link"
	"tappet/internal/spec"
)

// memberStream is one member's link to this control plane.
type memberStream struct {
	// sent is its last orders. Only the stream's own goroutine touches it.
	sent link.DesiredState

	wake         chan struct{}
	questions    chan *link.Question
	lastQuestion atomic.Int64
	// awaited has a channel for the answer to each question, by its id.
	awaited sync.Map
}

func (p *Plane) join(conn grpc.BidiStreamingServer[link.Report, link.DesiredState]) error {
	first, err := p.receiveReport(conn)
	if err != nil {
		return err
	}
	stream := &memberStream{
		sent: link.DesiredState{
			CatalogID: first.CatalogID,
		},
		questions: make(chan *link.Question),
		wake:      make(chan struct{}, 1),
	}
	first.Answers = nil
	ctx, stop := context.WithCancelCause(conn.Context())
	defer stop(nil)
	p.change(func() {
		p.roster.own[stream] = first
		p.news.fire()
	})
	defer p.change(func() {
		delete(p.roster.own, stream)
		p.news.fire()
	})
	go func() {
		for ctx.Err() == nil {
			report, err := p.receiveReport(conn)
			if err != nil {
				stop(err)
				return
			}
			stream.deliver(report.Answers)
			report.Answers = nil
			p.update(stream, report)
		}
	}()
	return p.sendOrders(ctx, stream, conn)
}

func (p *Plane) receiveReport(conn grpc.BidiStreamingServer[link.Report, link.DesiredState]) (*link.Report, error) {
	report, err := conn.Recv()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(checkReport(report), p.authorize(conn.Context(), report.Identity())); err != nil {
		p.turnedAway(fmt.Sprintf("the %.20s %.128q was turned away: %v", report.Role, report.Profile.Label, err))
		return nil, status.Error(codes.PermissionDenied, err.Error())
	}
	return report, nil
}

func checkReport(report *link.Report) error {
	if !slices.Contains(stages, report.Role) {
		return errors.New("only workers, controllers and gateways may join")
	}
	if _, err := netip.ParseAddrPort(report.Address); err != nil {
		return fmt.Errorf("its address is not an IP address and port: %w", err)
	}
	return report.Profile.Check()
}

// update wakes nobody for a change of load alone, which every member reports every second.
func (p *Plane) update(stream *memberStream, report *link.Report) {
	p.mu.Lock()
	previous, open := p.roster.own[stream]
	if !open {
		p.mu.Unlock()
		return
	}
	p.roster.own[stream] = report
	before, after := *previous, *report
	before.Load, after.Load = nil, nil
	p.mu.Unlock()
	if before.Leaving != after.Leaving {
		notify(stream.wake)
	}
	if !reflect.DeepEqual(before, after) {
		p.change(p.news.fire)
	}
}

func (p *Plane) sendOrders(
	ctx context.Context,
	stream *memberStream,
	conn grpc.BidiStreamingServer[link.Report, link.DesiredState],
) error {
	heartbeat := time.NewTicker(link.Heartbeat)
	defer heartbeat.Stop()
	for due := true; ; {
		p.mu.Lock()
		report := p.roster.own[stream]
		orders, changed, outranked, g := p.ordersFor(
			report,
		), p.orders.wait(), p.isOutranked(
			report.Version,
		), p.rollout.generation
		p.mu.Unlock()
		if outranked {
			return status.Error(codes.Unavailable, "this control plane is cut off from the store, and may be out of date")
		}
		picks := orders.Picks
		orders.Picks = nil
		if orders.Generation == "" {
			orders.CatalogID = stream.sent.CatalogID
		}
		if due || !reflect.DeepEqual(orders, stream.sent) {
			message := orders
			if orders.CatalogID != stream.sent.CatalogID && orders.CatalogID != "" {
				message.EncodedCatalog, message.Picks = g.release.catalogFor(stream.sent.CatalogID), picks
			}
			if err := conn.Send(&message); err != nil {
				return err
			}
			stream.sent = orders
		}
		select {
		case <-changed:
			due = false
		case <-stream.wake:
			due = false
		case <-heartbeat.C:
			due = true
		case question := <-stream.questions:
			due = false
			if err := conn.Send(&link.DesiredState{Question: question}); err != nil {
				return err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (p *Plane) ordersFor(report *link.Report) link.DesiredState {
	g, key := p.rollout.generation, keyOfReport(report)
	if g == nil {
		return link.DesiredState{}
	}
	orders := link.DesiredState{Generation: g.id, Version: g.release.Version, Drained: p.drained(key, report.Leaving)}
	if report.Role == spec.RoleWorker {
		orders.CatalogID = g.release.catalogID
		if result := p.allocation(); result != nil && g.release.allocated {
			orders.Allocation = result.Workers[key.label]
		}
	}
	if report.Role == spec.RoleGateway && g.release.helped {
		orders.CatalogID, orders.Picks = g.id, g.config.Picks(report.Profile.Zone)
		if len(orders.Picks) > 0 {
			orders.Latencies = p.latencies()
		}
	}
	if profile, set := p.profiles[key.memberName]; set {
		orders.Profile = &profile
	}
	return orders
}

// drained is never true of a member that we merely do not list:
// a peer that has already heard of it may be sending it calls.
func (p *Plane) drained(key memberKey, leaving bool) bool {
	r := &p.rollout
	if !r.finished || r.inUse[key] {
		return false
	}
	return leaving || r.draining[key]
}

// latencies leaves out the workers that have no link, so that their figures become unknown.
func (p *Plane) latencies() map[string]spec.Latencies {
	all := map[string]spec.Latencies{}
	for _, w := range p.topology.Workers {
		s := p.roster.members[keyOf(spec.RoleWorker, w)]
		if s != nil && s.linked && s.Load != nil && len(s.Load.Latencies) > 0 {
			all[w.Label] = s.Load.Latencies
		}
	}
	return all
}
