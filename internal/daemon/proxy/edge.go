package proxy

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"tappet/internal/cli/command"
	"tappet/internal/daemon"
	"tappet/internal/pki"
	"tappet/internal/protocol/node"
	"tappet/internal/util/backoff"
)

// EdgeFlags set how a gateway meets its callers, and its access log and traces.
type EdgeFlags struct {
	daemon.TraceFlags
	Cert, Key, AccessLog       string
	tracePercent               float64
	proxyProtocol              bool
	uploadTimeout, healthDelay time.Duration
}

// Add adds the flags to a command.
func (f *EdgeFlags) Add(cmd *cobra.Command) {
	f.TraceFlags.Add(cmd)
	cmd.Flags().StringVar(&f.Cert, "tls-cert", "",
		"serve callers by HTTPS, with this certificate chain; it is reloaded when it changes")
	cmd.Flags().StringVar(&f.Key, "tls-key", "", "the key of --tls-cert")
	cmd.Flags().StringVar(&f.AccessLog, "access-log",
		"", `write a line of JSON for each call to this file, or with "-" to standard output`)
	cmd.Flags().Float64Var(&f.tracePercent, "trace-percent",
		100, "the share of calls to trace, of those whose caller has not decided")
	cmd.Flags().BoolVar(&f.proxyProtocol, "proxy-protocol",
		false, "take the client's address from the PROXY header, version 1 or 2, of one of the trusted_proxies")
	cmd.Flags().DurationVar(&f.uploadTimeout, "upload-timeout",
		node.DefaultUploadTimeout, "how long a caller may take to send a request whose reply has not begun")
	cmd.Flags().DurationVar(&f.healthDelay, "health-delay",
		10*time.Second, "when stopping, how long to go on taking calls while the health path fails, if it is in use")
}

// Args returns the flags as arguments for another process.
func (f *EdgeFlags) Args() []string {
	return []string{
		"--tls-cert=" + f.Cert,
		"--tls-key=" + f.Key,
		"--access-log=" + f.AccessLog,
		"--trace-percent=" + strconv.FormatFloat(f.tracePercent, 'f', -1, 64),
		"--proxy-protocol=" + strconv.FormatBool(f.proxyProtocol),
		"--upload-timeout=" + f.uploadTimeout.String(),
		"--health-delay=" + f.healthDelay.String(),
	}
}

// Check says what is wrong with the flags.
func (f *EdgeFlags) Check() error {
	switch {
	case (f.Cert == "") != (f.Key == ""):
		return command.Usagef("--tls-cert and --tls-key go together")
	case !(f.tracePercent >= 0 && f.tracePercent <= 100):
		return command.Usagef("--trace-percent is from 0 to 100")
	case f.uploadTimeout < time.Second || f.uploadTimeout > 24*time.Hour:
		return command.Usagef("--upload-timeout is from 1s to 24h")
	case f.healthDelay < 0 || f.healthDelay > time.Hour:
		return command.Usagef("--health-delay is from 0s to 1h")
	}
	return f.TraceFlags.Check()
}

func (f *EdgeFlags) describe(proxy *node.Proxy) {
	proxy.HTTPS = f.Cert != ""
	proxy.AccessLog = f.AccessLog
	proxy.ProxyProtocol = f.proxyProtocol
	if f.uploadTimeout != node.DefaultUploadTimeout {
		proxy.UploadTimeout = f.uploadTimeout
	}
	if f.Collector != "" {
		proxy.Collector = f.Collector
		proxy.TracePercent = f.tracePercent
		proxy.CollectorHeaders = f.Headers()
	}
}

// prepareLog makes sure that Envoy, which runs in a folder of its own, can write the access log.
func (f *EdgeFlags) prepareLog() (err error) {
	if f.AccessLog == "" || f.AccessLog == "-" {
		return nil
	}
	if f.AccessLog, err = filepath.Abs(f.AccessLog); err != nil {
		return err
	}
	file, err := os.OpenFile(f.AccessLog, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o640)
	if err != nil {
		return fmt.Errorf("--access-log: %w", err)
	}
	return file.Close()
}

// servingPair is the certificate that callers see, as Envoy last got it.
type servingPair struct {
	certFile, keyFile string
	cert, key         []byte
}

// passServing gives Envoy the files if they have changed and belong together.
func (s *supervisor) passServing() error {
	pair := &s.serving
	if pair.certFile == "" {
		return nil
	}
	cert, certErr := os.ReadFile(pair.certFile)
	key, keyErr := os.ReadFile(pair.keyFile)
	err := errors.Join(certErr, keyErr)
	if err != nil || pair.cert != nil && bytes.Equal(cert, pair.cert) && bytes.Equal(key, pair.key) {
		return err
	}
	loaded, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return fmt.Errorf("%s and %s: %w", pair.certFile, pair.keyFile, err)
	}
	if err := s.envoy.SetServingCertificate(cert, key); err != nil {
		return err
	}
	pair.cert, pair.key = cert, key
	s.alarms.serving.Store(new(pki.ServingExpiry(loaded.Leaf)))
	return nil
}

func (s *supervisor) followServing(ctx context.Context) {
	for failures := 0; s.serving.certFile != "" && backoff.Sleep(ctx, time.Second); {
		err := s.passServing()
		// The two files are rarely replaced at the same instant.
		failures++
		if err == nil {
			failures = 0
		} else if failures == 3 {
			s.Log.Error("keeping the old certificate for callers", "error", err)
		}
	}
}
