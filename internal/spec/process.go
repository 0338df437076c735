package spec

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"tappet/internal/source"
)

// Process is what one instance is started with. A change to it replaces the running instances.
type Process struct {
	Env map[string]string `json:"env,omitempty"`
	// Memory and CPU are what one instance takes. Zero means not stated.
	Memory int64   `json:"memory,omitempty"`
	CPU    float64 `json:"cpu,omitempty"`
	// Secrets maps a name to a file on the worker. Only the paths are ever stored or sent.
	Secrets map[string]string `json:"secrets,omitempty"`
	// Ready is a path that answers 2xx once an instance can take calls. Without one, an open port is enough.
	Ready string `json:"ready,omitempty"`
	Container
	// Concurrency is how many calls one instance takes at once. Zero means any number.
	Concurrency int `json:"concurrency,omitempty"`

	// Source is the function's code, and Ship its image, if apply ships them.
	Source Source `json:"source,omitempty" feature:"source"`
	Ship   Source `json:"ship,omitempty" feature:"source"`

	// Project is empty for the main one. StoredSecrets maps a name to that of a secret which the project has stored.
	Project       string            `json:"project,omitempty" feature:"projects"`
	StoredSecrets map[string]string `json:"stored_secrets,omitempty" feature:"stored_secrets"`
}

var processKeys = source.Keys[Function]{
	functionKey[map[string]string]{
		Name:  "env",
		Field: func(f *Function) *map[string]string { return &f.Env },
		Takes: envType,
		Rules: rules{notForChain},
		Doc:   "Environment variables. `PORT` is not allowed.",
	},
	functionKey[int64]{
		Name:  "memory",
		Field: func(f *Function) *int64 { return &f.Memory },
		Takes: memoryType,
		Unset: "not stated",
		Rules: rules{notForChain, {
			// The container runtime refuses less.
			Refuses: func(f *Function) bool { return f.Image != "" && f.Memory < 6<<20 },
			Why:     "must be at least 6MiB for an image",
			Doc:     "An image needs at least 6MiB.",
		}},
		Doc: "The memory that one instance takes.",
	},
	functionKey[float64]{
		Name:  "cpu",
		Field: func(f *Function) *float64 { return &f.CPU },
		Takes: source.Number(cpuRange),
		Unset: "not stated",
		Rules: rules{notForChain, {
			// The kernel refuses a smaller quota.
			Refuses: func(f *Function) bool { return f.Image != "" && f.CPU < 0.01 },
			Why:     "must be at least 0.01 for an image",
			Doc:     "An image needs at least 0.01.",
		}},
		Doc: "The cores that one instance takes.",
	},
	functionKey[map[string]string]{
		Name:  "secrets",
		Field: func(f *Function) *map[string]string { return &f.Secrets },
		Takes: secretsType,
		Rules: rules{onlyCommandOrImage},
		Doc:   "[Secrets](secrets.md), by the name that the function sees: `{stored: NAME}`, or a file on the worker.",
	},
	functionKey[string]{
		Name:  "ready",
		Field: func(f *Function) *string { return &f.Ready },
		Takes: source.String("a path", CheckReady),
		Rules: rules{onlyCommandOrImage, notForLambda},
		Doc:   "A path that answers 2xx once an instance can take calls. Without it, an open port is enough.",
	},
	functionKey[int]{
		Name:  "concurrency",
		Field: func(f *Function) *int { return &f.Concurrency },
		Takes: source.Whole(CountRange),
		Unset: "`0`, any number",
		Rules: rules{{
			Refuses: func(f *Function) bool { return f.Contract.oneAtATime() && f.Concurrency > 1 },
			Why:     "cannot be above 1: this contract takes one call at a time",
			Doc:     "At most 1 for `openwhisk` and `lambda`.",
		}, notForChain},
		Doc: "How many calls one instance takes at once.",
	},
}

// CallsAtOnce is how many calls one instance takes. Zero means any number.
func (f Function) CallsAtOnce() int {
	if f.Contract.oneAtATime() || f.SLO != nil && f.Concurrency == 0 {
		return 1
	}
	return f.Concurrency
}

var envType = source.Type[map[string]string]{
	Doc:    "a mapping",
	Schema: source.TextSchema.ByName().OrBlank(),
	Read:   readEnv,
	Check:  eachEntry(CheckEnv),
}

func readEnv(d *source.Decoder, env *map[string]string, field source.Field) {
	variables, _ := d.Mapping(field, "env: {MODE: fast}")
	for _, variable := range variables {
		if err := CheckEnv(variable.Key.Text, variable.Value.Text); err != nil {
			d.Errorf(variable.Key.Pos, "", "%v", err)
			continue
		}
		if *env == nil {
			*env = map[string]string{}
		}
		(*env)[variable.Key.Text], _ = d.Text(variable)
	}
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

// CheckReady says why text cannot be the path that shows an instance to be ready.
func CheckReady(text string) error {
	_, err := url.ParseRequestURI(text)
	if err != nil || !strings.HasPrefix(text, "/") ||
		strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return errors.New("ready takes a URL's path, which starts with / and is in ASCII with no spaces")
	}
	return nil
}
