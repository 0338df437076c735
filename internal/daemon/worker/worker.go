// Package worker is the "invoker" command.
package worker

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/daemon"
	"tappet/internal/observe/audit"
	"tappet/internal/observe/logs"
	"tappet/internal/project"
	"tappet/internal/protocol/link"
	"tappet/internal/spec"
	"tappet/internal/store/ledger"
	"tappet/invoker"
)

type flags struct {
	daemon.MemberFlags
	memory, dir, metrics, platform string
	secretsKey                     string
	traces                         daemon.TraceFlags
	containers                     containerFlags
}

// Command returns the command.
func Command() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use: "invoker", Short: "Run a worker, which takes or refuses calls and runs functions", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return run(cmd, &f) },
	}
	f.Add(cmd, "127.0.0.1:7081", "where proxies offer it calls")
	set := cmd.Flags()
	set.StringSliceVar(&f.Profile.Sets, "sets", nil, "the sets that it is in (default: the certificate's, or none)")
	set.IntVar(&f.Profile.Weight, "weight", 1, "its share under the random and platform strategies, from 1 to 100")
	set.IntVar(&f.Profile.Slots, "slots", spec.DefaultSlots, "how many calls it runs at once")
	set.StringVar(&f.memory, "memory", "",
		"what its functions may take together (default: the cgroup's limit, or the machine's)")
	set.Float64Var(&f.Profile.CPU, "cpu", 0,
		"the cores that its functions may take together (default: the cgroup's limit, or the machine's)")
	set.StringVar(&f.Profile.Distribution, "distribution",
		"", "shared, isolated, min_memory or default (default: the policy's)")
	set.StringVar(&f.dir, "dir", ".", "where commands run, and where functions' relative paths start")
	set.StringVar(&f.metrics, "metrics", "", "where to serve /metrics, /healthz and /readyz (default: nowhere)")
	f.traces.Add(cmd)
	set.StringVar(&f.platform, "platform", "",
		"stand in front of the FaaS that this YAML file describes, and run nothing here")
	set.StringVar(&f.secretsKey, "secrets-key", "",
		"the key with which it keeps stored secrets on disk (default: one that it makes in its state folder)")
	f.containers.add(cmd)
	return cmd
}

func run(cmd *cobra.Command, f *flags) (err error) {
	shutdown := command.OnSignals()
	if f.Profile.Weight < 1 || f.Profile.Slots < 1 {
		return command.Usagef("--weight and --slots are at least 1")
	}
	if f.memory != "" {
		if f.Profile.Memory, err = spec.ParseSize(f.memory); err != nil {
			return command.Usagef("--memory: %w", err)
		}
	}
	if err := f.traces.Check(); err != nil {
		return err
	}
	if f.platform != "" {
		platform, warnings, err := project.LoadPlatform(f.platform, f.dir)
		if err != nil {
			return err
		}
		command.Warn(cmd, warnings)
		f.Profile.Platform = platform
	}
	member, err := f.Resolve(cmd, spec.RoleWorker)
	if err != nil {
		return err
	}
	listener, bound, err := member.Bind("--listen", f.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	address, err := member.Advertised(bound)
	if err != nil {
		return err
	}
	registry := daemon.NewRegistry()
	stopMetrics, err := member.ServeMetrics(f.metrics, registry)
	if err != nil {
		return err
	}
	defer stopMetrics()
	w := &worker{Member: member, counts: ledger.OpenCalls(member.StateDir, member.Log)}
	defer w.counts.Close()
	w.Link.Answer = w.answer
	options := invoker.Options{
		Profile: member.Profile, Dir: f.dir, StateDir: member.StateDir, Log: member.Log, Metrics: registry,
		Deploys: &invoker.DeployOptions{
			Fetch: w.fetchCode, Changed: w.Link.ReportNow, Output: w.output, Count: w.counts.Add,
		},
	}
	if err := f.containers.fill(&options); err != nil {
		return err
	}
	var flush func()
	if options.Tracer, flush, err = startTracer(f.traces.Collector, member.Log); err != nil {
		return err
	}
	defer flush()
	w.invoker = invoker.New(options)
	defer w.invoker.Close()
	w.announce = sync.OnceFunc(func() {
		member.Announce(cmd, "worker %q takes offers at %s", member.Profile.Label, address)
	})
	return w.serve(shutdown, listener, address, f)
}

type worker struct {
	*daemon.Member
	invoker *invoker.Invoker
	server  *invoker.Server
	printed logs.Log
	counts  *ledger.Calls
	access  *access
	catalog atomic.Pointer[spec.Catalog]
	// closing keeps a later desired state from undoing the drain of a worker that is stopping.
	closing atomic.Bool
	// announce says that it is ready, which it is once it has a catalog.
	announce func()
}

func (w *worker) serve(shutdown command.Shutdown, listener net.Listener, address string, f *flags) error {
	var security *tls.Config
	if w.Credentials != nil {
		security = w.Credentials.ServerTLS(spec.RoleGateway, spec.RoleController)
	}
	w.server = w.invoker.NewServer(security)
	w.access = openAccess(w, f.secretsKey)

	var tasks sync.WaitGroup
	defer tasks.Wait()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	registered, deregister := context.WithCancel(ctx)
	defer deregister()
	tasks.Go(func() { w.Join(ctx, daemon.Behaviour{Address: address, Describe: w.describe, Apply: w.apply}) })
	tasks.Go(func() { w.Register(registered, address) })
	tasks.Go(func() { shutdown.OnHangUp(ctx, w.Log, nil) })
	tasks.Go(func() { w.RotateCredentials(ctx, func() {}) })
	tasks.Go(func() { w.counts.Run(ctx) })

	defer w.server.Close()
	failed := make(chan error, 1)
	go func() { failed <- w.server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-shutdown.Asked.Done():
	}

	// Leave the proxies' configuration first, and only then start to refuse.
	w.Link.Leave(shutdown.Forced)
	deregister()
	w.closing.Store(true)
	w.invoker.SetDraining(true)
	finishing, cancel := context.WithTimeout(shutdown.Forced, f.DrainTimeout)
	defer cancel()
	w.invoker.AwaitIdle(finishing)
	if w.server.Shutdown(finishing) != nil {
		w.Log.Warn("stopping with calls still running")
	}
	return nil
}

func (w *worker) output(project, function, revision, line string) {
	if project == spec.MainProject {
		project = ""
	}
	w.printed.Append(function, logs.Line{Text: line, Revision: revision, Project: project})
	w.Log.Info("output", "function", function, "text", line, "revision", revision)
}

func (w *worker) fetchCode(ctx context.Context, request invoker.CodeRequest, to io.Writer) error {
	return w.Link.FetchCode(ctx, w.Profile.Label, request, to)
}

func (w *worker) answer(question *link.Question) (answer link.Answer) {
	if question.Output != nil {
		answer.Lines = w.printed.Answer(w.Profile.Label, *question.Output).Lines
	}
	if question.Journal != nil {
		answer.Answer = w.invoker.Journal(*question.Journal)
	}
	if question.Audit != nil {
		answer.Records = []audit.Record{w.counts.Answer(*question.Audit)}
	}
	if len(question.Tasks) > 0 {
		w.invoker.SetSecrets(question.Secrets)
		ctx, cancel := context.WithTimeout(context.Background(), link.TaskWait)
		defer cancel()
		answer.Results = w.invoker.Do(ctx, question.Tasks)
	}
	return answer
}

func (w *worker) describe(report *link.Report) {
	load := w.invoker.Load()
	report.Ready = w.catalog.Load() != nil
	report.Idle = load.Running+load.Queued == 0
	report.Load = &load
	report.Machine = runtime.GOOS + "/" + runtime.GOARCH
}

func (w *worker) apply(desired *link.DesiredState, reprofiled bool) {
	w.counts.Set(w.CurrentProfile().Zone, desired.Version)
	w.access.take(desired.Secrets, desired.Revoked, desired.Catalog)
	if desired.Catalog != nil {
		w.catalog.Store(desired.Catalog)
	}
	if catalog := w.catalog.Load(); catalog != nil && (desired.Catalog != nil || reprofiled) {
		w.invoker.Update(w.CurrentProfile(), catalog)
	}
	if desired.Allocation != nil {
		w.invoker.Allot(desired.Allocation)
	}
	w.invoker.SetDraining(desired.Drained || w.closing.Load())
	if desired.Catalog != nil {
		w.announce()
	}
}
