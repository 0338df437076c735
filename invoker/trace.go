package invoker

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"tappet/internal/observe/journal"
)

// beginSpan continues the call's trace, and makes the new span the parent of the function's.
func (c *call) beginSpan() {
	if c.inv.tracer == nil {
		return
	}
	var w3c propagation.TraceContext
	headers := propagation.HeaderCarrier(c.r.Header)
	ctx, span := c.inv.tracer.Start(w3c.Extract(c.r.Context(), headers), "offer", trace.WithSpanKind(trace.SpanKindServer))
	w3c.Inject(ctx, headers)
	c.span = span
}

func (c *call) endSpan() {
	if c.span == nil {
		return
	}
	c.span.SetAttributes(
		attribute.String("faas.name", c.function),
		attribute.String("faas.version", c.revision),
		attribute.String("tappet.tag", c.tag()),
		attribute.String("tappet.worker", c.view.profile.Label),
		attribute.String("tappet.controller", c.admission.Offer.Controller),
		attribute.String("tappet.outcome", c.outcome),
		attribute.String("tappet.refused", string(c.refusal)),
		attribute.Int64("tappet.wait_ms", c.waited.Milliseconds()),
	)
	if c.outcome != "" && c.outcome != journal.OK && c.outcome != journal.ClientError {
		c.span.SetStatus(codes.Error, c.outcome)
	}
	c.span.End()
}
