package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tappet/internal/scheduling/schedule"
	"tappet/internal/source"
)

// Range bounds a number, so that a project's file and the admin API accept the same values.
type Range[T int | int64 | float64 | time.Duration] struct {
	Min, Max T
	// Text describes the range, to follow "takes" in a message.
	Text string
}

// Holds reports whether value is in the range.
func (r Range[T]) Holds(value T) bool { return value >= r.Min && value <= r.Max }

func (r Range[T]) check(key string, value T) error {
	if !r.Holds(value) {
		return fmt.Errorf("%s takes %s, found %v", key, r.Text, value)
	}
	return nil
}

// checkStated is check for a field whose zero means that it was left out.
func (r Range[T]) checkStated(key string, value T) error {
	if value == 0 {
		return nil
	}
	return r.check(key, value)
}

// The ranges.
var (
	WeightRange     = Range[int]{1, 100, "a whole number from 1 to 100"}
	SlotsRange      = Range[int]{1, math.MaxInt32, "a whole number from 1 to 2147483647"}
	CountRange      = Range[int]{0, 1_000_000, "a whole number from 0 to 1000000"}
	CPURange        = Range[float64]{0.001, 1024, "a number of cores from 0.001 to 1024"}
	MemoryRange     = Range[int64]{1, math.MaxInt64, "a size above 0, such as 128MiB"}
	MaxBodyRange    = Range[int64]{1 << 10, 1 << 30, "a size from 1KiB to 1GiB"}
	WaitRange       = Range[time.Duration]{0, 5 * time.Minute, "a duration from 0s to 5m"}
	TimeoutRange    = Range[time.Duration]{time.Millisecond, 24 * time.Hour, "a duration from 1ms to 24h"}
	functionPattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)
	sizePattern     = regexp.MustCompile(`^(?i)(\d+ ?b?|\d+(\.\d+)? ?[kmgtpe]i?b?)$`)
)

// Distributions returns the values that a distribution may take.
func Distributions() []string { return []string{"shared", "isolated", "min_memory", "default"} }

// TagSources returns the parts of a call that may name its tag.
func TagSources() []TagSource { return []TagSource{TagFromHeader, TagFromQuery, TagFromBody} }

// CheckFunctionName says why name cannot be a function's. The error is a whole sentence.
func CheckFunctionName(name string) error {
	const maxLength = 63
	switch {
	case len(name) > maxLength:
		return fmt.Errorf("the function name %.*q... is longer than %d characters", maxLength, name, maxLength)
	case !functionPattern.MatchString(name):
		return fmt.Errorf(
			`the function name %q must start with a letter or digit, and hold only A-Z, a-z, 0-9, "_", "." and "-"`,
			name,
		)
	}
	return nil
}

// ParseSize reads a number of bytes, such as 4096, 128MiB or 1G.
func ParseSize(text string) (int64, error) {
	// The library alone would drop the comma of 1,5GiB and the fraction of 1.5.
	if !sizePattern.MatchString(text) {
		return 0, fmt.Errorf("%q is not a size, such as 4096, 128MiB or 1G", text)
	}
	size, err := humanize.ParseBytes(text)
	if err != nil || size > math.MaxInt64 {
		return 0, fmt.Errorf("the size %q is too large", text)
	}
	return int64(size), nil
}

// CheckURL says why text cannot be a function's url.
func CheckURL(text string) error {
	u, err := url.Parse(text)
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(text, " "):
		return errors.New("url must be http://HOST or https://HOST, with an optional port and base path")
	case u.User != nil:
		return errors.New("url cannot hold a user name or password")
	case strings.ContainsAny(text, "?#"):
		return errors.New("url cannot hold a query or fragment")
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return fmt.Errorf("url needs a port from 1 to 65535, found %s", u.Port())
	}
	return nil
}

// CheckEnv says why a function's environment cannot hold this variable.
func CheckEnv(name, value string) error {
	switch {
	case name == "PORT":
		return errors.New("env cannot set PORT: Tappet chooses the port")
	case source.CheckName(name) != nil || strings.ContainsAny(name, "= "):
		return fmt.Errorf("%q cannot be the name of an environment variable", name)
	case strings.Contains(value, "\x00"):
		return fmt.Errorf("the value of %s holds a NUL byte", name)
	}
	return nil
}

// CheckCommand says why a program and its arguments cannot be run.
func CheckCommand(command []string) error {
	switch {
	case len(command) == 0 || strings.TrimSpace(command[0]) == "":
		return errors.New("command names no program")
	case slices.ContainsFunc(command, func(arg string) bool { return strings.Contains(arg, "\x00") }):
		return errors.New("command holds a NUL byte")
	}
	return nil
}

// Check returns the first thing that is wrong with the profile.
func (p Profile) Check() error {
	found := []error{checkLabel("label", p.Label)}
	if p.Zone != "" {
		found = append(found, checkLabel("zone", p.Zone))
	}
	for _, set := range p.Sets {
		found = append(found, checkLabel("set", set))
	}
	if p.Platform != nil {
		found = append(found, p.Platform.Check())
	}
	return cmp.Or(cmp.Or(found...),
		WeightRange.checkStated("weight", p.Weight),
		checkDistribution(cmp.Or(p.Distribution, "shared")),
		SlotsRange.checkStated("slots", p.Slots),
		CPURange.checkStated("cpu", p.CPU),
		MemoryRange.checkStated("memory", p.Memory))
}

// CheckAs also checks the function's name, which may be AnyFunction.
func (f Function) CheckAs(name string) error {
	switch {
	case name != AnyFunction:
		return cmp.Or(CheckFunctionName(name), f.Check())
	case f.Native() || len(f.Chain) > 0 || len(f.Names) > 0 || f.EjectAfter > 0:
		return errors.New(
			`"*" stands for what the platforms have, so it takes no command, url, image, chain, names or eject_after`,
		)
	}
	return f.Check()
}

// Check returns the first thing that is wrong with the function. Its defaults must be filled in.
func (f Function) Check() error {
	found := []error{f.checkKind(), checkArguments(f.Arguments), f.checkScaling()}
	if f.Placement != "" && !slices.Contains(schedule.Placements(), f.Placement) {
		found = append(found, fmt.Errorf("placement takes one of %q", schedule.Placements()))
	}
	if err := source.CheckName(f.Tag); f.Tag != "" && err != nil {
		found = append(found, fmt.Errorf("the tag %q %w", f.Tag, err))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Env)) {
		found = append(found, CheckEnv(name, f.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Secrets)) {
		found = append(found, CheckSecret(name, f.Secrets[name]))
	}
	for _, conflict := range f.Conflicts() {
		found = append(found, errors.New(conflict.Message))
	}
	return cmp.Or(cmp.Or(found...), f.check(), CheckReady(cmp.Or(f.Ready, "/")),
		CountRange.check("concurrency", f.Concurrency),
		InstancesRange.check("min", f.Min),
		InstancesRange.check("max", f.Max),
		MemoryRange.checkStated("memory", f.Memory),
		CPURange.checkStated("cpu", f.CPU),
		TimeoutRange.check("timeout", f.Timeout),
		TimeoutRange.check("start_timeout", f.StartTimeout),
		TimeoutRange.check("idle_timeout", f.IdleTimeout),
		CountRange.check("eject_after", f.EjectAfter),
		TimeoutRange.check("eject_for", f.EjectFor))
}

func (f Function) checkKind() error {
	var kinds []error
	if len(f.Command) > 0 {
		kinds = append(kinds, CheckCommand(f.Command))
	}
	if f.URL != "" {
		kinds = append(kinds, CheckURL(f.URL))
	}
	if f.Image != "" {
		kinds = append(kinds, CheckImage(f.Image))
	}
	if len(f.Chain) > 0 {
		kinds = append(kinds, checkChain(f.Chain))
	}
	if len(kinds) > 1 || len(kinds) == 0 && !f.OnPlatforms {
		return errors.New("a function needs exactly one of command, url, image and chain, unless it is only on platforms")
	}
	for _, key := range slices.Sorted(maps.Keys(f.Names)) {
		kinds = append(kinds, CheckPlatformName(f.Names[key]))
	}
	return cmp.Or(kinds...)
}

func checkChain(chain [][]string) error {
	for _, step := range chain {
		if len(step) == 0 {
			return errors.New("chain has an empty step")
		}
		for _, name := range step {
			if err := CheckFunctionName(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// Check returns the first thing that is wrong with the settings. Their defaults must be filled in.
func (s Settings) Check() error {
	found := []error{s.Gateway.Check(), checkServices(s.Services), s.Scheduling.Check(), s.Scaling.check()}
	for _, w := range s.Direct {
		found = append(found, w.Check())
		if !w.Direct() || w.Platform.Service != "" && (len(w.Sets) == 0 || w.Sets[0] != w.Label) {
			found = append(found, fmt.Errorf("the direct worker %.100q is malformed", w.Label))
		}
	}
	return cmp.Or(cmp.Or(found...), checkDistribution(s.Distribution), checkTagFrom(s.TagFrom),
		MaxBodyRange.check("max_body", s.MaxBody), WaitRange.check("wait", s.Wait), CountRange.check("queue", s.Queue))
}

func checkTagFrom(sources []TagSource) error {
	if len(sources) == 0 {
		return errors.New("tag_from is empty")
	}
	for i, from := range sources {
		if !slices.Contains(TagSources(), from) || slices.Contains(sources[:i], from) {
			return fmt.Errorf("tag_from takes header, query and body, each at most once, found %q", sources)
		}
	}
	return nil
}

func checkLabel(what, label string) error {
	if err := source.CheckLabel(label); err != nil {
		return fmt.Errorf("the %s %q %w", what, label, err)
	}
	return nil
}

func checkDistribution(name string) error {
	if !slices.Contains(Distributions(), name) {
		return fmt.Errorf("distribution takes one of %s, found %q", strings.Join(Distributions(), ", "), name)
	}
	return nil
}
