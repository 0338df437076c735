package spec

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"tappet/internal/source"
)

// Async says how a gateway's queue treats a function's calls.
type Async struct {
	MaxAge      time.Duration `json:"max_age"`
	Retries     int           `json:"retries"`
	Concurrency int           `json:"concurrency"`
	Keep        time.Duration `json:"keep"`
	OnSuccess   string        `json:"on_success,omitempty"`
	OnFailure   string        `json:"on_failure,omitempty"`
}

// LongestWait bounds a call's max_age, and its delay.
const LongestWait = 30 * 24 * time.Hour

// AsyncKeys are the keys under a function's "async".
var AsyncKeys = source.Keys[Async]{
	source.Key[Async, time.Duration]{
		Name:    "max_age",
		Field:   func(a *Async) *time.Duration { return &a.MaxAge },
		Takes:   source.Duration(source.Range[time.Duration]{Min: time.Second, Max: LongestWait, Text: "from 1s to 720h"}),
		Default: 24 * time.Hour,
		Filled:  true,
		Doc:     "How long a call may wait, after any delay, before it expires.",
	},
	source.Key[Async, int]{
		Name:    "retries",
		Field:   func(a *Async) *int { return &a.Retries },
		Takes:   source.Whole(source.WholeRange(0, 1000)),
		Default: 5,
		Filled:  true,
		Doc:     "How often a call that failed runs again, if the function is `idempotent`.",
	},
	source.Key[Async, int]{
		Name:    "concurrency",
		Field:   func(a *Async) *int { return &a.Concurrency },
		Takes:   source.Whole(source.WholeRange(1, 10_000)),
		Default: 256,
		Filled:  true,
		Doc:     "How many of its calls with one tag each gateway runs at once.",
	},
	source.Key[Async, time.Duration]{
		Name:    "keep",
		Field:   func(a *Async) *time.Duration { return &a.Keep },
		Takes:   source.Duration(source.Range[time.Duration]{Min: time.Minute, Max: LongestWait, Text: "from 1m to 720h"}),
		Default: time.Hour,
		Filled:  true,
		Doc:     "How long a call that succeeded is kept, with its result and its `Idempotency-Key`.",
	},
	source.Key[Async, string]{
		Name:  "on_success",
		Field: func(a *Async) *string { return &a.OnSuccess },
		Takes: followUpType(),
		Doc:   "The function that then gets the result.",
	},
	source.Key[Async, string]{
		Name:  "on_failure",
		Field: func(a *Async) *string { return &a.OnFailure },
		Takes: followUpType(),
		Doc:   "The function that is told of a call which failed, expired or is unknown.",
	},
}

func followUpType() source.Type[string] {
	t := nameType("function", CheckFunctionName)
	t.Read = func(d *source.Decoder, into *string, f source.Field) {
		*into = d.Name(f.Value, "function", CheckFunctionName)
	}
	return t
}

// AsyncOrDefault returns the function's settings for asynchronous calls, which any function takes.
func (f Function) AsyncOrDefault() Async {
	if f.Async != nil {
		return *f.Async
	}
	return AsyncKeys.Defaults()
}

// FollowUps names the functions that may be called once an asynchronous call has ended.
func (f Function) FollowUps() (names []string) {
	if f.Async != nil {
		names = slices.DeleteFunc(
			[]string{f.Async.OnSuccess, f.Async.OnFailure},
			func(name string) bool { return name == "" },
		)
	}
	return names
}

// Callees names every function that a call to this one can lead to directly.
func (f Function) Callees() []string { return append(slices.Concat(f.Chain...), f.FollowUps()...) }

// CheckFollowUps returns a function whose follow-up is missing or leads back to it, and says which.
func CheckFollowUps(functions map[string]Function) (culprit string, err error) {
	const longest = 10
	_, anyDefined := functions[AnyFunction]
	depths := map[string]int{}
	var depth func(name string, within []string) int
	depth = func(name string, within []string) int {
		if _, defined := functions[name]; !defined && !anyDefined {
			err = fmt.Errorf("its follow-up %q is not a function", name)
		} else if slices.Contains(within, name) {
			err = fmt.Errorf("its follow-ups lead back to %q", name)
		}
		if known, found := depths[name]; found || err != nil {
			return known
		}
		deepest := 0
		for _, next := range functions[name].FollowUps() {
			deepest = max(deepest, 1+depth(next, append(within, name)))
		}
		depths[name] = deepest
		return deepest
	}
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		if functions[name].Async != nil && depth(name, nil) > longest && err == nil {
			err = fmt.Errorf("it has more than %d follow-ups in a row", longest)
		}
		if err != nil {
			return name, err
		}
	}
	return "", nil
}

// CheckCallbackPrefix says why text cannot be in the gateway's list of callbacks.
func CheckCallbackPrefix(text string) error {
	if CheckURL(text) != nil {
		return errors.New("a callback is http://HOST or https://HOST, with an optional port and path")
	}
	return nil
}

// AllowsCallback reports whether a URL is on the server of one of the prefixes, at its path or below.
func AllowsCallback(prefixes []string, text string) bool {
	asked, err := url.Parse(text)
	if err != nil || asked.User != nil || strings.ContainsAny(asked.Path, `\%;`) {
		return false
	}
	if clean := path.Clean("/" + asked.Path); strings.TrimSuffix(clean, "/") != strings.TrimSuffix(asked.Path, "/") {
		return false
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		allowed, err := url.Parse(prefix)
		return err == nil && asked.Scheme == allowed.Scheme && strings.EqualFold(asked.Host, allowed.Host) &&
			strings.HasPrefix(asked.Path+"/", strings.TrimSuffix(allowed.Path, "/")+"/")
	})
}
