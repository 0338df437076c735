package main

import (
	"fmt"
	"strconv"

	rpc "google.golang.org/genproto/googleapis/rpc/code"

	"tappet/internal/protocol/wire"
)

type explanation struct{ ran, cause string }

var explanations = map[wire.Failure]explanation{
	wire.BadRequest: {"no", "[Malformed HTTP](http.md#what-is-refused), too many headers, a request that was too slow, " +
		"or an encoded `..` toward a `url` or a platform. The status may be another 4xx."},
	wire.UnknownTag:      {"no", "The script lacks the tag."},
	wire.TagConflict:     {"no", "The function is pinned to another tag."},
	wire.Unauthenticated: {"no", "The [key or token](gateway.md#keys-and-tokens) is missing or wrong."},
	wire.Forbidden: {"no", "The key does not permit the tag, [an invariant](testing.md#gateways) bars this gateway, " +
		"or the callback is not allowed."},
	wire.RateLimited:     {"no", "The call is over [a limit](gateway.md#limits-on-callers)."},
	wire.UnknownFunction: {"no", "No function has the name."},
	wire.TooLarge: {
		"no, but a stream with no length [has begun](streams.md#uploads)", "The body is over `max_body`, or `max_upload`.",
	},
	wire.NoWorker: {
		"no; perhaps, if `idempotent`",
		"Every permitted worker refused or was out of reach, and the call could " +
			"[wait](waiting.md) no longer. The message names the tag, and says why if a worker could not start the function.",
	},
	wire.Overloaded:     {"no", "The gateway is out of memory for requests."},
	wire.FunctionFailed: {"perhaps", "The function died, or answered with something that is not HTTP."},
	wire.ConnectionLost: {
		"perhaps", "The worker, controller or platform died or [froze](waiting.md#frozen-members), or its link was lost.",
	},
	wire.StepFailed: {"perhaps", "A step of [a chain](chains.md#failures) failed."},
	wire.Timeout: {
		"perhaps",
		"The function's `timeout` passed, or a [stream's](streams.md#uploads) `--upload-timeout`.",
	},

	wire.FullQueue:     {cause: "The queue is full. The call was not stored."},
	wire.QueueDown:     {cause: "The queue's store cannot be used now. A new call was not stored."},
	wire.UnknownCall:   {cause: "The caller has no call with this id, or it is no longer kept."},
	wire.HeldElsewhere: {cause: "Another gateway took the call. The body's `gateway` names it."},
	wire.WrongState:    {cause: "The call has no result yet, or is past being cancelled."},
	wire.NoResult:      {cause: "The call has ended without a reply: it is `unknown`, `expired` or `cancelled`."},
}

func callErrorTable() (string, error) {
	return errorTable(wire.Failures, []string{"Ran?", "Cause", "In gRPC"}, func(f wire.Failure, e explanation) []string {
		return []string{e.ran, e.cause, code(rpc.Code(f.GRPCStatus()).String())}
	})
}

func queueErrorTable() (string, error) {
	return errorTable(
		wire.QueueFailures,
		[]string{"Cause"},
		func(_ wire.Failure, e explanation) []string { return []string{e.cause} },
	)
}

func errorTable(
	failures []wire.Failure,
	headings []string,
	cells func(wire.Failure, explanation) []string,
) (string, error) {
	rows := [][]string{append([]string{"Status", "Code"}, headings...)}
	for _, f := range failures {
		e, isExplained := explanations[f]
		if !isExplained {
			return "", fmt.Errorf("the error %s needs an explanation in tools/reference", f.Code)
		}
		rows = append(rows, append([]string{strconv.Itoa(f.Status), code(f.Code)}, cells(f, e)...))
	}
	return table(rows), nil
}
