package proxy

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/gateway/queue"
	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/gateway/trigger"
	"tappet/internal/protocol/link"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/queued"
	"tappet/internal/spec"
	"tappet/internal/util/socket"
)

const queueVariable = "TAPPET_QUEUE"

// queueFlags say where a gateway keeps asynchronous calls.
type queueFlags struct{ url, ca, credentials, size string }

func (f *queueFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.url, "queue", "",
		"the `URLs` of a NATS cluster that the zone's gateways share (default: "+queueVariable+", or a queue of its own)")
	flags.StringVar(&f.ca, "queue-ca", "", "a PEM file to trust for --queue, in place of the system's certificates")
	flags.StringVar(&f.credentials, "queue-creds", "", "a NATS credentials file for --queue")
	flags.StringVar(&f.size, "queue-size", "1GiB", "the size from which the queue refuses calls")
}

func (f *queueFlags) options() (queue.Options, error) {
	const least = 1 << 20
	size, err := spec.ParseSize(f.size)
	if err != nil || size < least {
		return queue.Options{}, command.Usagef("--queue-size takes a size of at least 1MiB, not %q", f.size)
	}
	store := callstore.Options{URL: cmp.Or(f.url, os.Getenv(queueVariable)), CA: f.ca, Credentials: f.credentials}
	if store.URL == "" && f.ca+f.credentials != "" {
		return queue.Options{}, command.Usagef("--queue-ca and --queue-creds need --queue")
	}
	return queue.Options{Store: store, MaxBytes: size}, nil
}

// events is a gateway's queue, with the triggers that feed it.
type events struct {
	queue    *queue.Queue
	triggers *trigger.Runner
	// stopTriggers returns when they have stopped.
	stopTriggers func()
}

func (s *supervisor) startEvents(options queue.Options, envoyDir string) *events {
	options.Label = s.Profile.Label
	options.Store.Dir = filepath.Join(s.StateDir, "queue")
	if options.Store.URL != "" {
		if _, err := os.Stat(options.Store.Dir); err == nil {
			s.Log.Warn("the calls in the gateway's own queue do not run while it has --queue", "dir", options.Store.Dir)
		}
		options.Store.Dir += "-shared"
	}
	options.Store.Zone = s.Profile.Zone
	options.Dial = socket.Dialer(envoyDir, node.StepsSocket)
	options.Opened = s.Link.ReportNow
	options.Log = s.Log
	e := &events{queue: queue.New(options)}
	e.triggers = trigger.New(e.queue, s.Link.ReportNow, s.Log)
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		e.triggers.Run(ctx)
	}()
	e.stopTriggers = func() {
		cancel()
		<-stopped
	}
	return e
}

func (e *events) apply(desired *link.DesiredState) {
	var maxBody int64
	var config *spec.QueueConfig
	if desired.Catalog != nil {
		maxBody = desired.Catalog.MaxBody
		config = cmp.Or(desired.QueueConfig, &spec.QueueConfig{})
		e.queue.SetRelease(desired.Version, desired.Catalog, config)
	}
	e.triggers.Update(config, maxBody, desired.Secrets, desired.Duty)
}

func (e *events) describe(report *link.Report) {
	var triggers []spec.TriggerStatus
	report.RunsTriggers, report.TriggersUntil, triggers = e.triggers.Report()
	report.HasQueue = e.queue.IsNeeded()
	report.Queue = e.queue.Status(triggers)
}

func (e *events) answer(query queued.Query) queued.Answer {
	ctx, cancel := context.WithTimeout(context.Background(), 12*time.Second)
	defer cancel()
	return e.queue.Answer(ctx, query)
}

// drain hands the triggers to another gateway, and waits for the calls that are running.
// No timeout but the calls' own bounds that, since a call that is given up on would be unknown.
func (e *events) drain(ctx context.Context) {
	e.stopTriggers()
	e.queue.Drain(ctx)
}

func (e *events) close() {
	e.stopTriggers()
	e.queue.Close()
}
