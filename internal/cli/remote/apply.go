package remote

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/analysis/proof"
	"tappet/internal/cli/command"
	"tappet/internal/project"
	"tappet/internal/protocol/admin"
	"tappet/internal/source"
	"tappet/internal/spec"
	"tappet/internal/spec/topologies"
	"tappet/internal/store"
)

// releaseFlags are shared by the commands that store a release.
type releaseFlags struct {
	ifVersion         int64
	author, note      string
	timeout           time.Duration
	force             string
	dryRun, skipCheck bool
	yes               bool
}

func (f *releaseFlags) add(cmd *cobra.Command) {
	cmd.Flags().Int64Var(&f.ifVersion, "if-version",
		0, "fail unless this is the stored version; 0 means that nothing is stored")
	cmd.Flags().StringVar(&f.author, "author", "", "who made the change, for the history (default: user@host)")
	cmd.Flags().StringVarP(&f.note, "note", "m", "", "why, for the history")
	cmd.Flags().StringVar(&f.force, "force", "",
		"store it even if it breaks invariants, for this `REASON`, which the history keeps")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false,
		"do not ask before turning off the gateway's authentication, or removing most functions")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "say what would change, and store nothing")
	cmd.Flags().BoolVar(&f.skipCheck, "skip-check", false,
		"store it without waiting for new revisions to start; each worker still checks for itself")
	cmd.Flags().DurationVar(&f.timeout, "timeout", 15*time.Second,
		"how long to wait for every proxy and worker to have it")
}

func applyCommand() *cobra.Command {
	var f releaseFlags
	cmd := remote(&cobra.Command{
		Use:   "apply [DIR]",
		Short: "Store a project's script, functions, code and settings, and wait until they are served",
		Args:  cobra.MaximumNArgs(1),
	}, func(s session, args []string) error {
		loaded, diagnostics := project.Load(append(args, ".")[0])
		if loaded != nil {
			diagnostics = append(diagnostics, loaded.UnreadKeys...)
		}
		if diagnostics.HasErrors() {
			return refuse(s, diagnostics)
		}
		status, err := s.client.Status(s.Context())
		if err != nil {
			return err
		}
		diagnostics = AgainstLive(diagnostics, loaded, status)
		if diagnostics.HasErrors() {
			return refuse(s, diagnostics)
		}
		printDiagnostics(s, diagnostics)
		if err := f.checkUsage(s); err != nil {
			return err
		}
		if err := shipCode(s, loaded, f.dryRun); err != nil {
			return err
		}
		return f.release(s, loaded.Name, loaded.Content(), status)
	})
	f.add(cmd)
	return cmd
}

func refuse(s session, diagnostics source.Diagnostics) error {
	return errors.Join(command.ErrReported,
		s.report(map[string]source.Diagnostics{"diagnostics": diagnostics}, func() { printDiagnostics(s, diagnostics) }))
}

// AgainstLive swaps the warnings about the file's workers and controllers for those about the ones that are running.
func AgainstLive(warnings source.Diagnostics, loaded *project.Project, status admin.Status) source.Diagnostics {
	// A team's script only stands in for the one that is served.
	if loaded.Name != spec.MainProject {
		site := status.Topology()
		return append(warnings,
			loaded.Tests.CheckPlaces(topologies.Profiles(site.Workers), topologies.Profiles(site.Controllers))...)
	}
	written := loaded.Topology()
	outdated := map[source.Diagnostic]bool{}
	for _, warning := range slices.Concat(loaded.Script.Check(&written),
		loaded.Tests.CheckPlaces(loaded.Workers, loaded.Controllers)) {
		outdated[warning] = true
	}
	site := topologies.ReplaceDirect(status.Topology(), loaded.Settings, loaded.Settings)
	// The script is checked against each direct worker as it is written, not against a service's instances.
	invokers := slices.DeleteFunc(topologies.Profiles(site.Workers), spec.Profile.Direct)
	running := topologies.Listed(append(invokers, loaded.Settings.Direct...), topologies.Profiles(site.Controllers))
	live := topologies.ForScript(running, loaded.Settings)
	warnings = slices.DeleteFunc(warnings, func(d source.Diagnostic) bool { return outdated[d] })
	return slices.Concat(warnings, loaded.Script.Check(&live),
		loaded.Tests.CheckPlaces(topologies.Profiles(site.Workers), topologies.Profiles(site.Controllers)))
}

func printDiagnostics(s session, diagnostics source.Diagnostics) {
	if len(diagnostics) > 0 {
		fmt.Fprintln(s.ErrOrStderr(), strings.TrimSpace(diagnostics.Sorted().String()))
	}
}

// applied is the report of apply and rollback.
type applied struct {
	store.Entry
	// Lagging take calls by an older version. Unreachable are down, and get this one when they return.
	Lagging     []string `json:"lagging"`
	Unreachable []string `json:"unreachable"`
	// Rejected has Envoy's reasons, and Holdups those of the control planes that do not serve it yet.
	Rejected []string `json:"rejected,omitempty"`
	Holdups  []string `json:"holdups,omitempty"`
	// Checking are the workers on which a new revision has yet to start. Warnings are for a release that is stored.
	Checking []string        `json:"checking,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	Rollouts []admin.Rollout `json:"rollouts,omitempty"`
}

func (f *releaseFlags) checkUsage(s session) error {
	if f.ifVersion < 0 {
		return command.Usagef("--if-version cannot be negative")
	}
	if err := spec.CheckReason(f.force); err != nil && s.Flags().Changed("force") {
		return command.Usagef("--force: %v", err)
	}
	return nil
}

func (f *releaseFlags) release(s session, project string, content spec.Content, before admin.Status) error {
	var warnings []string
	request := admin.Apply{
		Content: content, Author: f.author, Note: f.note, Force: f.force, Attempt: rand.Text(), SkipCheck: f.skipCheck,
		Warn: func(warning string) { warnings = append(warnings, warning) },
	}
	if project != spec.MainProject {
		request.Project = project
		request.Content = content.PartOf(project)
	}
	if request.Author == "" {
		request.Author = admin.Author()
	}
	if s.Flags().Changed("if-version") {
		request.IfVersion = &f.ifVersion
	}
	if f.dryRun {
		return dryRun(s, request)
	}
	request.AskFirst = !f.yes && command.IsTerminal(s.InOrStdin())
	apply := func() (store.Entry, error) { return s.client.Apply(s.Context(), request) }
	entry, err := admin.UntilDone(s.Context(), s.progress, apply)
	if hazards, needsConsent := errors.AsType[admin.HazardError](err); needsConsent {
		if !confirm(s, string(hazards)) {
			return errors.New("nothing was stored")
		}
		request.AskFirst = false
		entry, err = admin.UntilDone(s.Context(), s.progress, apply)
		warnings = slices.DeleteFunc(
			warnings,
			func(warning string) bool { return strings.Contains(string(hazards), warning) },
		)
	}
	if err != nil {
		return err
	}
	if project == spec.MainProject {
		noteDropped(s, before.Invariants, content.Invariants)
	}
	return awaitServed(s, entry, f.timeout, warnings)
}

func confirm(s session, hazards string) bool {
	for hazard := range strings.SplitSeq(hazards, "\n") {
		s.progress("warning: " + hazard)
	}
	fmt.Fprint(s.ErrOrStderr(), "Go on? [y/N] ")
	answer, _ := bufio.NewReader(s.InOrStdin()).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// awaitServed waits for a version that has been stored, and reports who has it.
func awaitServed(s session, entry store.Entry, timeout time.Duration, warnings []string) error {
	status, err := s.client.AwaitVersion(s.Context(), entry.Version, timeout)
	if err != nil {
		return fmt.Errorf("version %d is stored, but who has it is not known: %w", entry.Version, err)
	}
	result := outcomeOf(entry, status)
	result.Warnings = append(warnings, result.Warnings...)
	if err := s.report(result, func() { result.print(s, timeout) }); err != nil || result.succeeded() {
		return err
	}
	return command.ErrReported
}

func outcomeOf(entry store.Entry, status admin.Status) applied {
	version := entry.Version
	result := applied{
		Entry: entry, Lagging: status.Lagging(version), Unreachable: []string{},
		Rejected: status.Rejections(version), Holdups: status.Holdups(version),
		Checking: status.Checking(), Rollouts: status.Rollouts,
	}
	for _, w := range status.Workers {
		for function, why := range cmp.Or(w.Load, &spec.Load{}).Kept {
			result.Warnings = append(
				result.Warnings,
				command.Printable(
					fmt.Sprintf("function %q: the old revision still serves on %s, since %s", function, w.Label, why),
				),
			)
		}
	}
	slices.Sort(result.Warnings)
	if status.Version < version {
		result.Lagging = append(result.Lagging, "this control plane")
	}
	for role, m := range status.Members() {
		if !m.Healthy && !m.Serving && m.Address != "" && m.Version < version {
			result.Unreachable = append(result.Unreachable, role+" "+m.Label)
		}
	}
	return result
}

func (a applied) succeeded() bool { return len(a.Lagging)+len(a.Rejected) == 0 }

// noteDropped warns about invariants that a change deletes, since the next change will not be held to them.
func noteDropped(s session, had []proof.Result, has []spec.Invariant) {
	kept := map[string]bool{}
	for _, i := range has {
		kept[i.Name] = true
	}
	var dropped []string
	for _, i := range had {
		if !kept[i.Name] {
			dropped = append(dropped, strconv.Quote(i.Name))
		}
	}
	if len(dropped) > 0 {
		fmt.Fprintln(s.ErrOrStderr(), "warning: these invariants are no longer kept:", proof.List(dropped))
	}
}

func (a applied) print(s session, timeout time.Duration) {
	for _, warning := range a.Warnings {
		fmt.Fprintln(s.ErrOrStderr(), "warning:", warning)
	}
	switch {
	case a.succeeded():
		fmt.Fprintf(s.OutOrStdout(), "applied version %d\n", a.Version)
	case len(a.Rejected) > 0:
		fmt.Fprintf(
			s.OutOrStdout(),
			"stored version %d, but it is not in force everywhere: fix it, or roll back\n",
			a.Version,
		)
	default:
		fmt.Fprintf(s.OutOrStdout(), "stored version %d, but after %s these still lag: %s\n",
			a.Version, timeout, strings.Join(a.Lagging, ", "))
	}
	if !a.succeeded() {
		for _, reason := range slices.Concat(a.Rejected, a.Holdups) {
			fmt.Fprintln(s.OutOrStdout(), command.Printable(reason))
		}
	}
	if len(a.Checking) > 0 {
		fmt.Fprintf(
			s.OutOrStdout(),
			"the old revision serves until the new one has started: %s\n",
			strings.Join(a.Checking, "; "),
		)
	}
	for _, r := range a.Rollouts {
		fmt.Fprintln(s.OutOrStdout(), describeRollout(r))
	}
	if a.Forced != "" {
		fmt.Fprintf(s.OutOrStdout(), "forced, against: %s\n", command.Printable(a.Broke))
	}
	if len(a.Unreachable) > 0 {
		fmt.Fprintf(s.OutOrStdout(), "out of reach, and given it on their return: %s\n", strings.Join(a.Unreachable, ", "))
	}
}
