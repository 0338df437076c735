package remote

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/observe/journal"
	"tappet/internal/protocol/admin"
	"tappet/internal/protocol/node"
	"tappet/internal/protocol/wire"
)

type invokeFlags struct {
	tag, method, data, gateway string
	headers                    []string
	verbose, async             bool
}

func invokeCommand() *cobra.Command {
	var f invokeFlags
	cmd := remote(&cobra.Command{
		Use: "invoke NAME[/PATH][?QUERY]", Short: "Call a function, and say where it ran", Args: cobra.ExactArgs(1),
	}, func(s session, args []string) error {
		request, err := f.request(s, args[0])
		if err != nil {
			return err
		}
		began := time.Now()
		// A transport alone follows no redirect, and a new connection is never retried: the call is made once.
		response, err := (&http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true}).RoundTrip(request)
		if err != nil {
			return fmt.Errorf("call the gateway at %s: %w", request.URL.Host, err)
		}
		defer response.Body.Close()
		if id := response.Header.Get(wire.CallIDHeader); f.async && id != "" && response.StatusCode == http.StatusAccepted {
			return s.report(map[string]string{"id": id}, func() { fmt.Fprintln(s.OutOrStdout(), command.Printable(id)) })
		}
		return f.printReply(s, response, began)
	})
	cmd.Flags().StringVarP(&f.tag, "tag", "t", "", "the call's tag")
	cmd.Flags().StringVarP(&f.method, "method", "X", "", "the HTTP method (default: GET, or POST with --data or --async)")
	cmd.Flags().StringVarP(&f.data, "data", "d", "", "the body: text, @FILE, or @- for standard input")
	cmd.Flags().StringArrayVarP(&f.headers, "header", "H", nil, `a header, as "Name: value"`)
	cmd.Flags().BoolVarP(&f.verbose, "verbose", "v",
		false, "also show the offers that the call went through, and the reason for each refusal")
	cmd.Flags().BoolVar(&f.async, "async", false, `queue the call, and print its id for "tappet calls"`)
	cmd.Flags().StringVar(&f.gateway, "gateway", "",
		"the gateway's address or URL (default: one that the control plane knows)")
	return cmd
}

func (f *invokeFlags) request(s session, target string) (*http.Request, error) {
	body := []byte(f.data)
	method := f.method
	var err error
	switch path, fromFile := strings.CutPrefix(f.data, "@"); {
	case fromFile && path == "-":
		body, err = io.ReadAll(s.InOrStdin())
	case fromFile:
		body, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("read the body: %w", err)
	}
	if method == "" && (f.async || s.Flags().Changed("data")) {
		method = http.MethodPost
	}
	gateway, err := f.findGateway(s)
	if err != nil {
		return nil, err
	}
	prefix := wire.FunctionPrefix
	if f.async {
		prefix = wire.AsyncPrefix
	}
	request, err := http.NewRequestWithContext(s.Context(), method, gateway+prefix+target, bytes.NewReader(body))
	if err != nil {
		return nil, command.Usagef("%w", err)
	}
	for _, header := range f.headers {
		name, value, ok := strings.Cut(header, ":")
		if !ok {
			return nil, command.Usagef(`--header takes "Name: value", not %q`, header)
		}
		request.Header.Add(name, strings.TrimSpace(value))
	}
	if f.tag != "" {
		request.Header.Set(wire.TagHeader, f.tag)
	}
	return request, nil
}

func (f *invokeFlags) findGateway(s session) (string, error) {
	if strings.Contains(f.gateway, "://") {
		return strings.TrimSuffix(f.gateway, "/"), nil
	}
	if f.gateway != "" {
		return "http://" + f.gateway, nil
	}
	status, err := s.client.Status(s.Context())
	if err != nil {
		return "", err
	}
	for _, gateway := range status.Gateways {
		address, err := netip.ParseAddrPort(gateway.Address)
		scheme := map[bool]string{false: "http://", true: "https://"}[gateway.HTTPS]
		switch {
		case err != nil || !gateway.Healthy || gateway.Draining:
		case address.Addr().IsUnspecified():
			return scheme + net.JoinHostPort(s.client.Host(), fmt.Sprint(address.Port())), nil
		default:
			return scheme + gateway.Address, nil
		}
	}
	return "", errors.New("the control plane knows no healthy gateway: name one with --gateway")
}

type reply struct {
	Status     int    `json:"status"`
	Worker     string `json:"worker,omitempty"`
	Zone       string `json:"zone,omitempty"`
	Controller string `json:"controller,omitempty"`
	// Error is the code of one of Tappet's own errors.
	Error        string      `json:"error,omitempty"`
	Milliseconds float64     `json:"milliseconds"`
	Headers      http.Header `json:"headers"`
	Body         string      `json:"body"`
	// Offers and Skipped are there with --verbose.
	Offers  []journal.Event   `json:"offers,omitempty"`
	Skipped []journal.Absence `json:"skipped,omitempty"`
}

// printReply streams the body to standard output, and says on standard error where it came from.
func (f *invokeFlags) printReply(s session, response *http.Response, began time.Time) error {
	var body bytes.Buffer
	out := s.OutOrStdout()
	header := response.Header
	if s.json {
		out = &body
	}
	if _, err := io.Copy(out, response.Body); err != nil {
		return fmt.Errorf("the reply broke off: %w", err)
	}
	r := reply{
		response.StatusCode, header.Get(wire.WorkerHeader), header.Get(wire.ZoneHeader), header.Get(wire.ControllerHeader),
		header.Get(wire.ErrorHeader), float64(time.Since(began).Microseconds()) / 1000, header, body.String(), nil, nil,
	}
	var found admin.Calls
	if f.verbose {
		found = lookUp(s, header.Get(wire.RequestIDHeader))
	}
	if response.Request.Header.Get(wire.RequestIDHeader) != "" {
		// The others are earlier calls with the same id.
		found.Calls = found.Calls[:min(len(found.Calls), 1)]
	}
	for _, call := range slices.Backward(found.Calls) {
		r.Offers = append(r.Offers, call.Offers...)
		r.Skipped = append(r.Skipped, call.Skipped...)
	}
	err := s.report(r, func() {
		summary := response.Status
		for _, part := range [][2]string{{": ", r.Error}, {" on ", r.Worker}, {" in ", r.Zone}, {" through ", r.Controller}} {
			if part[1] != "" {
				summary += part[0] + part[1]
			}
		}
		fmt.Fprintf(s.ErrOrStderr(), "%s, %.1f ms\n", command.Printable(summary), r.Milliseconds)
		printOffers(s.ErrOrStderr(), found)
	})
	if err == nil && r.Status >= 400 {
		return command.ErrReported
	}
	return err
}

// lookUp only warns if it fails, so that the exit status still says how the call ended.
func lookUp(s session, id string) admin.Calls {
	if id == "" {
		fmt.Fprintln(s.ErrOrStderr(), "the offers are not known: the reply has no", wire.RequestIDHeader)
		return admin.Calls{}
	}
	time.Sleep(2 * node.ReportDelay)
	found, err := s.client.Call(s.Context(), id)
	if err != nil {
		fmt.Fprintln(s.ErrOrStderr(), "the offers are not known:", err)
	}
	return found
}
