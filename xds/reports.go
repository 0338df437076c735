package xds

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	datav3 "github.com/envoyproxy/go-control-plane/envoy/data/accesslog/v3"
	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"

	"tappet/internal/observe/journal"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/xds/internal/model"
	"tappet/xds/internal/resources"
)

// reportService receives, as access logs, what only proxies see: their own errors, and offers that reach no invoker.
type reportService struct {
	accesslogv3.UnimplementedAccessLogServiceServer
	server *Server
}

// Journal answers a query about what the proxies have reported.
func (s *Server) Journal(query JournalQuery) JournalAnswer {
	return s.journal.Answer(query, time.Now())
}

func (r reportService) StreamAccessLogs(conn accesslogv3.AccessLogService_StreamAccessLogsServer) error {
	message, err := conn.Recv()
	if err != nil {
		return err
	}
	proxy, err := r.server.admit(conn.Context(), message.GetIdentifier().GetNode())
	for log := message.GetIdentifier().GetLogName(); err == nil; message, err = conn.Recv() {
		for _, entry := range message.GetHttpLogs().GetLogEntry() {
			r.server.take(proxy.Label, log, entry)
		}
	}
	return err
}

func (s *Server) take(proxy, log string, entry *datav3.HTTPAccessLogEntry) {
	common, request, reply := entry.GetCommonProperties(), entry.GetRequest(), entry.GetResponse()
	event := journal.Event{
		Call:   request.GetRequestId(),
		Time:   common.GetStartTime().AsTime(),
		Took:   common.GetDuration().AsDuration(),
		Status: int(reply.GetResponseCode().GetValue()),
		Tag: cmp.Or(
			common.GetCustomTags()[resources.TagTag],
			common.GetRouteName(),
			request.GetRequestHeaders()[wire.ChosenTagHeader],
		),
		Outcome: reply.GetResponseHeaders()[wire.ErrorHeader],
	}
	event.Function, _, _ = wire.SplitTarget(cmp.Or(common.GetCustomTags()[resources.PathTag], request.GetPath()))
	event.Chain = customTag(entry, resources.ChainTag)
	s.keepKnownNames(&event)
	offer := common.GetCustomTags()[resources.OfferTag]
	switch {
	case log == resources.ErrorLog && slices.ContainsFunc(wire.Failures, func(f wire.Failure) bool {
		return f.Code == event.Outcome
	}):
		if customTag(entry, resources.PrepareTag) != "" {
			// It only asked for an instance, and nobody has had an error.
			return
		}
		event.Proxy = proxy
		s.readError(&event, entry)
	case log == resources.HangUpLog && event.Function != "":
		event.Proxy = proxy
		event.Time = event.Time.Add(event.Took)
		event.Outcome = journal.HungUp
	case log == resources.BrokenLog && event.Function != "":
		event.Refused = wire.Lost
		if common.GetResponseFlags().GetUpstreamConnectionFailure() {
			event.Refused = wire.Unreachable
		}
		if !readOffer(&event, offer) {
			event.Controller = model.MemberLabel(common.GetCustomTags()[resources.LabelTag])
		}
		if event.Worker == "" && event.Controller == "" {
			// It was a shortcut. Either DirectLog has it, or the call has been offered there again.
			return
		}
	case log == resources.DirectLog && readOffer(&event, offer):
		event.Refused = wire.Reason(reply.GetResponseHeaders()[wire.RefusedHeader])
		if event.Refused == "" {
			event.Outcome = cmp.Or(event.Outcome, journal.OutcomeOf(event.Status))
		}
		s.noteCredentials(event)
	default:
		return
	}
	s.journal.Add(&event)
}

// customTag is empty where Envoy has written "-" for a header that is not there.
func customTag(entry *datav3.HTTPAccessLogEntry, name string) string {
	if value := entry.GetCommonProperties().GetCustomTags()[name]; value != "-" {
		return value
	}
	return ""
}

func (s *Server) readError(event *journal.Event, entry *datav3.HTTPAccessLogEntry) {
	event.Time = event.Time.Add(event.Took)
	// A listener inside the proxy has had the call only for part of its time.
	event.Took += wire.Elapsed(customTag(entry, resources.SpentTag))
	switch {
	case wire.IsObstacle(event.Outcome) && customTag(entry, resources.BackgroundTag) != "":
		event.Outcome = journal.Requeued
		event.Status = 0
		return
	case event.Outcome == wire.NoWorker.Code && entry.GetResponse().GetResponseCodeDetails() == node.SupervisorDetails:
		event.Held = event.Took
	case event.Outcome == wire.UnknownTag.Code || event.Outcome == wire.TagConflict.Code:
		event.AskedTag = strings.ToValidUTF8(customTag(entry, resources.AskedTag), "?")
	}
	s.hooks.Failed(event.Tag, event.Outcome)
}

func (s *Server) noteCredentials(event journal.Event) {
	if event.Refused == wire.BadCredentials {
		if _, known := s.rejected.Swap(event.Worker, true); !known {
			s.hooks.Credentials(event.Worker, true)
		}
	} else if event.Outcome == journal.OK {
		if _, known := s.rejected.LoadAndDelete(event.Worker); known {
			s.hooks.Credentials(event.Worker, false)
		}
	}
}

// readOffer reports false for an offer to a controller.
func readOffer(event *journal.Event, offer string) bool {
	fields, _ := url.ParseQuery(offer)
	event.Worker = fields.Get("worker")
	event.Controller = fields.Get("via")
	event.MayWait = fields.Has("wait")
	return event.Worker != ""
}

// keepKnownNames drops what a caller made up, since tags become the labels of a metric.
func (s *Server) keepKnownNames(event *journal.Event) {
	s.mu.Lock()
	config := s.configs[spec.RoleGateway]
	s.mu.Unlock()
	if config == nil || !config.input.Script.HasTag(event.Tag) {
		event.Tag = ""
	}
	if spec.CheckFunctionName(event.Function) != nil {
		event.Function = ""
	}
}
