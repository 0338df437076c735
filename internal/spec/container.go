package spec

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
)

// Container holds the options that only an image has. A zero field takes its default.
type Container struct {
	Contract Contract `json:"contract,omitempty"`
	// Args replaces the image's CMD.
	Args []string `json:"args,omitempty"`
	Port int      `json:"port,omitempty"`
	// Processes bounds the processes and threads of one instance.
	Processes int `json:"processes,omitempty"`
	// Code is the file, on the worker, of an OpenWhisk action, and Main its entry point.
	Code string `json:"code,omitempty"`
	Main string `json:"main,omitempty"`
	// Event is what a Lambda handler gets.
	Event Event `json:"event,omitempty"`
}

// Contract is how calls reach a container.
type Contract string

// The contracts.
const (
	ContractHTTP      Contract = "http"
	ContractOpenWhisk Contract = "openwhisk"
	ContractLambda    Contract = "lambda"
)

// Contracts returns the values that a contract may take.
func Contracts() []Contract { return []Contract{ContractHTTP, ContractOpenWhisk, ContractLambda} }

// Event is the form in which a Lambda handler gets a call.
type Event string

// The events: API Gateway's two payload formats, and the call's body alone.
const (
	EventHTTPv2 Event = "http-v2"
	EventHTTPv1 Event = "http-v1"
	EventRaw    Event = "raw"
)

// Events returns the values that an event may take.
func Events() []Event { return []Event{EventHTTPv2, EventHTTPv1, EventRaw} }

// The prefixes of images that are files on the worker.
const (
	LayoutPrefix  = "oci:"
	ArchivePrefix = "archive:"
)

// The ranges of instances and containers.
var (
	InstancesRange = Range[int]{0, 10_000, "a whole number from 0 to 10000"}
	PortRange      = Range[int]{1, 65535, "a port from 1 to 65535"}
	ProcessesRange = Range[int]{16, 1_000_000, "a whole number from 16 to 1000000"}
)

// CallsAtOnce is how many calls one instance takes. Zero means any number.
func (f Function) CallsAtOnce() int {
	if f.Contract == ContractOpenWhisk || f.Contract == ContractLambda || f.SLO != nil && f.Concurrency == 0 {
		return 1
	}
	return f.Concurrency
}

// CheckImage says why text cannot name an image.
func CheckImage(text string) error {
	for _, prefix := range []string{LayoutPrefix, ArchivePrefix} {
		if path, local := strings.CutPrefix(text, prefix); local {
			return CheckPath(path)
		}
	}
	// The text is not repeated, since a mistaken one may hold a password.
	_, err := name.ParseReference(text)
	if err != nil || strings.Contains(text, "://") || strings.IndexAny(text, "./") == 0 {
		return errors.New("this is not an image: write [REGISTRY/]NAME[:TAG][@DIGEST] in lower case, oci:DIR or archive:FILE")
	}
	return nil
}

// CheckPath says why text cannot be the path of a file on a worker.
func CheckPath(text string) error {
	if text == "" || len(text) > 4096 || strings.Contains(text, "\x00") {
		return errors.New("a path has 1 to 4096 bytes, and no NUL")
	}
	return nil
}

// CheckSecret says why a function cannot have a secret with this name and path.
func CheckSecret(name, path string) error {
	if CheckFunctionName(name) != nil {
		return fmt.Errorf(
			`%.70q cannot be the name of a secret, which starts with a letter or digit and has up to 63 of A-Z, a-z, 0-9, "_", "." and "-"`,
			name,
		)
	}
	if err := CheckPath(path); err != nil {
		return fmt.Errorf("the secret %s: %w", name, err)
	}
	return nil
}

// CheckReady says why text cannot be the path that shows an instance to be ready.
func CheckReady(text string) error {
	_, err := url.ParseRequestURI(text)
	if err != nil || !strings.HasPrefix(text, "/") ||
		strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("ready takes a URL's path, which starts with / and is in ASCII with no spaces")
	}
	return nil
}

// CheckArgs says why a container cannot be given these arguments.
func CheckArgs(args []string) error {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return errors.New("args holds a NUL byte")
	}
	return nil
}

func (c Container) check() error {
	switch {
	case c.Contract != "" && !slices.Contains(Contracts(), c.Contract):
		return fmt.Errorf("contract takes one of %q, found %q", Contracts(), c.Contract)
	case c.Event != "" && !slices.Contains(Events(), c.Event):
		return fmt.Errorf("event takes one of %q, found %q", Events(), c.Event)
	}
	return cmp.Or(CheckArgs(c.Args), CheckPath(cmp.Or(c.Code, ".")),
		PortRange.checkStated("port", c.Port), ProcessesRange.checkStated("processes", c.Processes))
}

// Conflict is an option that is valid alone, but not beside the function's others.
type Conflict struct{ Key, Message string }

// Conflicts returns at most one for each key.
func (f Function) Conflicts() (found []Conflict) {
	refuse := func(key string, wrong bool, why string) {
		if wrong && !slices.ContainsFunc(found, func(c Conflict) bool { return c.Key == key }) {
			found = append(found, Conflict{key, key + " " + why})
		}
	}
	image, lambda, openWhisk := f.Image != "", f.Contract == ContractLambda, f.Contract == ContractOpenWhisk
	started := image || len(f.Command) > 0
	refuse("contract", !image && f.Contract != "", "is only for an image")
	refuse("args", !image && len(f.Args) > 0, "is only for an image")
	refuse("port", !image && f.Port != 0, "is only for an image")
	refuse("processes", !image && f.Processes != 0, "is only for an image")
	refuse("secrets", !started && len(f.Secrets) > 0, "is only for a command or an image")
	refuse("ready", !started && f.Ready != "", "is only for a command or an image")
	refuse("code", !openWhisk && f.Code != "", `needs "contract: openwhisk"`)
	refuse("main", !openWhisk && f.Main != "", `needs "contract: openwhisk"`)
	refuse("event", !lambda && f.Event != "", `needs "contract: lambda"`)
	refuse("ready", lambda && f.Ready != "", "has no use: a Lambda handler does not listen")
	refuse("port", lambda && f.Port != 0, "has no use: a Lambda handler does not listen")
	refuse("concurrency", (lambda || openWhisk) && f.Concurrency > 1,
		"cannot be above 1: this contract takes one call at a time")
	refuse("names", len(f.Names) > 0 && !f.OnPlatforms, `has no use with "platform: false"`)
	refuse("platform", f.OnPlatforms && len(f.Chain) > 0, "is not for a chain")
	refuse("arguments", len(f.Arguments) > 0 && f.Cost == "", `needs a "cost"`)
	notForChain := func(key string, stated bool) {
		refuse(key, stated && len(f.Chain) > 0, "is for a chain's steps, not for the chain")
	}
	notForChain("cost", f.Cost != "")
	notForChain("idempotent", f.Idempotent)
	notForChain("placement", f.Placement != "")
	notForChain("env", len(f.Env) > 0)
	notForChain("memory", f.Memory > 0)
	notForChain("cpu", f.CPU > 0)
	notForChain("concurrency", f.Concurrency > 0)
	notForChain("min", f.Min > 0)
	notForChain("max", f.Max > 0)
	notForChain("eject_after", f.EjectAfter > 0)
	refuse("slo", !started && f.SLO != nil, "is only for a command or an image")
	refuse("tenant", !started && f.Tenant != "", "is only for a command or an image")
	refuse("weight", !started && f.Weight > 0, "is only for a command or an image")
	refuse("deflation", f.Deflation != nil && (!image || f.CPU == 0), "is only for an image that states its cpu")
	refuse("min", f.Max > 0 && f.Min > f.Max, "is above max")
	// Below these, the kernel or the runtime would refuse the container.
	refuse("memory", image && f.Memory > 0 && f.Memory < 6<<20, "must be at least 6MiB for an image")
	refuse("cpu", image && f.CPU > 0 && f.CPU < 0.01, "must be at least 0.01 for an image")
	return found
}
