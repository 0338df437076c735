package xds

import (
	"cmp"
	"slices"

	accesslogv3 "github.com/envoyproxy/go-control-plane/envoy/service/accesslog/v3"

	"tappet/internal/pki"
	"tappet/internal/wire"
)

// failureService receives the proxies' own errors as an access log.
type failureService struct {
	accesslogv3.UnimplementedAccessLogServiceServer
	server *Server
}

func (f failureService) StreamAccessLogs(conn accesslogv3.AccessLogService_StreamAccessLogsServer) error {
	for first := true; ; first = false {
		message, err := conn.Recv()
		if err != nil {
			return err
		}
		if first {
			if _, err := f.server.admit(conn.Context(), message.GetIdentifier().GetNode()); err != nil {
				return err
			}
		}
		for _, entry := range message.GetHttpLogs().GetLogEntry() {
			tag := cmp.Or(entry.GetCommonProperties().GetRouteName(), entry.GetRequest().GetRequestHeaders()[wire.ChosenTagHeader])
			f.server.countFailure(tag, entry.GetResponse().GetResponseHeaders()[wire.ErrorHeader])
		}
	}
}

// countFailure passes on only known tags and codes, since they become the labels of a metric.
func (s *Server) countFailure(tag, code string) {
	s.mu.Lock()
	config := s.configs[pki.Gateway]
	s.mu.Unlock()
	if config == nil || !config.input.Script.HasTag(tag) {
		tag = ""
	}
	if slices.ContainsFunc(wire.Failures, func(f wire.Failure) bool { return f.Code == code }) {
		s.hooks.Failed(tag, code)
	}
}
