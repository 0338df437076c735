package spec

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"tappet/internal/source"
)

// Runtime says what runs. At most one field is set, and without any, Forwarding.OnPlatforms is.
type Runtime struct {
	// Command is a program, with its arguments, that listens on $PORT.
	Command []string `json:"command,omitempty"`
	// URL is an HTTP server that is already running.
	URL   string `json:"url,omitempty"`
	Image string `json:"image,omitempty"`
	// Chain lists steps in order. The functions of one step run side by side.
	Chain [][]string `json:"chain,omitempty"`
}

// RuntimeKeys are the keys that say how to run a function. It has one, unless it is only on platforms.
var RuntimeKeys = source.Keys[Function]{
	functionKey[[]string]{
		Name:  "command",
		Field: func(f *Function) *[]string { return &f.Command },
		Takes: commandType,
		Doc:   "A program and its arguments; no shell reads them. The program serves HTTP on `$PORT`.",
	},
	functionKey[string]{
		Name:  "url",
		Field: func(f *Function) *string { return &f.URL },
		Takes: urlType,
		Doc: "A server that is already running: `http` or `https`, a host, and optionally a port and a base " +
			"path.",
	},
	functionKey[string]{
		Name:  "image",
		Field: func(f *Function) *string { return &f.Image },
		Takes: source.String("text", CheckImage),
		Doc:   "A [container image](containers.md): a name in a registry, `oci:DIR` or `archive:FILE`.",
	},
	functionKey[[][]string]{
		Name:  "chain",
		Field: func(f *Function) *[][]string { return &f.Chain },
		Takes: chainType,
		Doc:   "[Steps in order](chains.md), each a function or a list of functions that run side by side.",
	},
}

// Native reports whether the function has a definition that an invoker runs by itself.
func (f Function) Native() bool { return len(f.Command) > 0 || f.URL != "" || f.Image != "" }

func checkOneRuntime(f *Function) error {
	stated := 0
	for _, key := range RuntimeKeys {
		if key.IsSet(f) {
			stated++
		}
	}
	if stated > 1 || stated == 0 && !f.OnPlatforms {
		return errors.New("a function needs exactly one of command, url, image and chain, unless it is only on platforms")
	}
	return nil
}

var commandType = source.Type[[]string]{
	Doc:    "a list",
	Schema: source.TextSchema.OrList(),
	Read:   readCommand,
	Check:  func(_ string, command []string) error { return CheckCommand(command) },
}

func readCommand(d *source.Decoder, command *[]string, field source.Field) {
	if !isWordList(field.Value) {
		d.Refuse(field, "no shell splits the words: write them as in [python3, app.py]",
			"a list of a program and its arguments")
		return
	}
	before := d.Report.Errors()
	for _, item := range field.Each() {
		arg, _ := d.Text(item)
		*command = append(*command, arg)
	}
	if err := CheckCommand(*command); err != nil && d.Report.Errors() == before {
		d.Errorf(field.Value.Pos, "for example: command: [./hello]", "%v", err)
	}
}

// isWordList reports whether n is a list or a single word, and so not a line for a shell to split.
func isWordList(n *source.Node) bool {
	return n.Kind == source.List || n.Kind == source.Scalar && !strings.ContainsAny(n.Text, " \t\n")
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

var urlType = source.Type[string]{
	Doc:    "a URL",
	Schema: source.StringSchema,
	Read:   readURL,
	Check:  func(_, text string) error { return CheckURL(text) },
}

func readURL(d *source.Decoder, into *string, field source.Field) {
	text, ok := d.Text(field)
	if err := CheckURL(text); ok && err != nil {
		d.Errorf(field.Value.Pos, "for example: http://127.0.0.1:9000", "%v", err)
	}
	*into = text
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
