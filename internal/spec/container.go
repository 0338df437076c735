package spec

import (
	"errors"
	"slices"
	"strings"

	"tappet/internal/source"

	"github.com/google/go-containerregistry/pkg/name"
)

// Container holds the keys that only an image has. A zero field takes its default.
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

// What a Container's zero fields mean.
const (
	DefaultPort      = 8080
	DefaultProcesses = 1024
	DefaultMain      = "main"
)

// ContainerKeys are the keys that only an image has.
var ContainerKeys = source.Keys[Function]{
	functionKey[Contract]{
		Name:    "contract",
		Field:   func(f *Function) *Contract { return &f.Contract },
		Takes:   source.OneOf(Contracts()...),
		Default: ContractHTTP,
		Rules:   rules{onlyImage},
		Doc:     "[How calls reach the container](containers.md#contracts).",
	},
	functionKey[[]string]{
		Name:  "args",
		Field: func(f *Function) *[]string { return &f.Args },
		Takes: argsType,
		Unset: "the image's",
		Rules: rules{onlyImage},
		Doc:   "Replaces the image's `CMD`.",
	},
	functionKey[int]{
		Name:    "port",
		Field:   func(f *Function) *int { return &f.Port },
		Takes:   source.Whole(source.Range[int]{Min: 1, Max: 65535, Text: "a port from 1 to 65535"}),
		Default: DefaultPort,
		Rules:   rules{onlyImage, notForLambda},
		Doc:     "Where the container listens. It is also given as `$PORT`.",
	},
	functionKey[int]{
		Name:    "processes",
		Field:   func(f *Function) *int { return &f.Processes },
		Takes:   source.Whole(source.WholeRange(16, 1_000_000)),
		Default: DefaultProcesses,
		Rules:   rules{onlyImage},
		Doc:     "The most processes and threads in one container.",
	},
	functionKey[string]{
		Name:  "code",
		Field: func(f *Function) *string { return &f.Code },
		Takes: source.AnyText("a path", CheckPath),
		Rules: rules{needsContract(ContractOpenWhisk)},
		Doc:   "The action's source or archive, a file on the worker.",
	},
	functionKey[string]{
		Name:    "main",
		Field:   func(f *Function) *string { return &f.Main },
		Takes:   source.AnyText("text", nil),
		Default: DefaultMain,
		Rules:   rules{needsContract(ContractOpenWhisk)},
		Doc:     "The action's entry point.",
	},
	functionKey[Event]{
		Name:    "event",
		Field:   func(f *Function) *Event { return &f.Event },
		Takes:   source.OneOf(Events()...),
		Default: EventHTTPv2,
		Rules:   rules{needsContract(ContractLambda)},
		Doc:     "What the handler gets: one of API Gateway's two formats, or with `raw` the call's body.",
	},
}

// Contract is how calls reach a container.
type Contract string

// Plain HTTP, the /init and /run of an OpenWhisk action, and the runtime API of AWS Lambda.
const (
	ContractHTTP      Contract = "http"
	ContractOpenWhisk Contract = "openwhisk"
	ContractLambda    Contract = "lambda"
)

// Contracts returns the values that a contract may take.
func Contracts() []Contract { return []Contract{ContractHTTP, ContractOpenWhisk, ContractLambda} }

func (c Contract) oneAtATime() bool { return c == ContractOpenWhisk || c == ContractLambda }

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

var argsType = source.Type[[]string]{
	Doc:    "a list",
	Schema: source.AnyOf(source.TextSchema, source.TextSchema.List()),
	Read:   readArgs,
	Check:  func(_ string, args []string) error { return CheckArgs(args) },
}

func readArgs(d *source.Decoder, args *[]string, field source.Field) {
	if !isWordList(field.Value) {
		d.Refuse(field, "no shell splits the words: write them as in [--target, hello]", "a list of arguments")
		return
	}
	for _, item := range field.Each() {
		*args = append(*args, d.CheckedText(item, func(arg string) error { return CheckArgs([]string{arg}) }))
	}
}

// CheckArgs says why a container cannot be given these arguments.
func CheckArgs(args []string) error {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return errors.New("args holds a NUL byte")
	}
	return nil
}
