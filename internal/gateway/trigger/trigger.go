package trigger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cloudevents/sdk-go/v2/binding"
	"github.com/cloudevents/sdk-go/v2/event"
	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"
	"golang.org/x/net/http/httpguts"

	"tappet/internal/gateway/queue"
	"tappet/internal/spec"
	"tappet/internal/util/backoff"
)

// definition is all that a running trigger is made from.
type definition struct {
	name string
	spec.Trigger
	// secrets is by the stored name. A value is nil until a control plane has sent it.
	secrets map[string][]byte
	maxBody int64
}

// running is one trigger at work.
type running struct {
	definition
	queue  Queue
	log    *slog.Logger
	cancel context.CancelFunc
	done   chan struct{}

	mu     sync.Mutex
	status spec.TriggerStatus
	// disconnected and refused make up the status's problem.
	disconnected, refused string
}

func start(d definition, since time.Time, q Queue, log *slog.Logger) *running {
	ctx, cancel := context.WithCancel(context.Background())
	t := &running{definition: d, queue: q, log: log, cancel: cancel, done: make(chan struct{})}
	t.status = spec.TriggerStatus{Name: d.name, Function: d.Function, Kind: "schedule"}
	run := func(ctx context.Context) error { return t.runSchedule(ctx, since) }
	switch {
	case d.MQTT != nil:
		t.status.Kind, run = "mqtt", t.runMQTT
	case d.NATS != nil:
		t.status.Kind, run = "nats", t.runNATS
	}
	go func() {
		defer close(t.done)
		// A queue that cannot be opened reports that itself.
		_ = q.Await(ctx)
		for retry := backoff.New(200*time.Millisecond, 5*time.Second); ctx.Err() == nil; retry.Wait(ctx) {
			if err := run(ctx); err != nil && ctx.Err() == nil {
				t.setConnection(err)
			}
		}
	}()
	return t
}

// setConnection takes nil once the trigger is connected.
func (t *running) setConnection(err error) {
	problem := ""
	if err != nil {
		problem = fmt.Sprintf("%.300v", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if problem != "" && t.disconnected == "" {
		t.log.Warn("a trigger is not connected; still trying", "error", err)
	}
	t.disconnected = problem
}

func (t *running) update(change func(*spec.TriggerStatus)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.status)
}

func (t *running) snapshot() spec.TriggerStatus {
	t.mu.Lock()
	defer t.mu.Unlock()
	status := t.status
	status.Problem = cmp.Or(t.disconnected, t.refused)
	return status
}

func (t *running) skip(why string, details ...any) {
	t.log.Warn(why, details...)
	t.update(func(s *spec.TriggerStatus) { s.Skipped++ })
}

// occurrence is one run of a schedule, or one message.
type occurrence struct {
	// unique is the same if the source gives it again. It is empty if that cannot be told.
	unique      string
	subject     string
	time        time.Time
	contentType string
	payload     []byte
}

func (t *running) request(ctx context.Context, o occurrence) (queue.Request, error) {
	e := event.New()
	e.SetID(o.unique)
	e.SetSource("/triggers/" + t.name)
	e.SetType("tappet." + t.status.Kind)
	// A header's value is percent-encoded, but for visible ASCII.
	e.SetSubject(strings.ReplaceAll(url.PathEscape(o.subject), "%2F", "/"))
	e.SetTime(o.time)
	if o.contentType != "" && httpguts.ValidHeaderFieldValue(o.contentType) && len(o.contentType) < 200 {
		e.SetDataContentType(o.contentType)
	}
	carrier := &http.Request{Header: http.Header{}}
	err := cehttp.WriteRequest(binding.WithForceBinary(ctx), binding.ToMessage(&e), carrier)
	request := queue.Request{
		Function: t.Function, InheritedTag: t.Tag, Trigger: t.name, Unique: o.unique, Header: carrier.Header,
		Body: bytes.NewReader(o.payload),
	}
	if t.Ordered || t.Schedule != "" && t.Overlap != spec.OverlapAllow {
		request.Order = "of " + o.subject
	}
	return request, err
}

// fire returns once the call is on disk, or with an error when ctx ends. While the queue refuses, it holds up its
// source.
func (t *running) fire(ctx context.Context, o occurrence) (isNew bool, _ error) {
	if int64(len(o.payload)) > t.maxBody {
		t.skip("dropped a message that is larger than the max_body setting", "subject", o.subject, "bytes", len(o.payload))
		return true, nil
	}
	// A write that gets no answer is tried again, and must not make a second call.
	o.unique = cmp.Or(o.unique, rand.Text())
	inDoubt := false
	for retry := backoff.New(50*time.Millisecond, time.Second); ; inDoubt = true {
		request, err := t.request(ctx, o)
		if err == nil {
			// A stop does not cut a write short, so that the source learns its outcome.
			writing, cancel := withGrace(ctx, 5*time.Second)
			_, isNew, err = t.queue.Accept(writing, request)
			cancel()
		}
		t.mu.Lock()
		if t.refused = ""; err != nil {
			t.refused = fmt.Sprintf("it is held up: %.300v", err)
		} else if isNew {
			t.status.Fired++
		}
		t.mu.Unlock()
		if err == nil || !retry.Wait(ctx) {
			return isNew || inDoubt, err
		}
	}
}

// withGrace returns a context that ends a while after ctx.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}

// secret returns a stored secret's value, which is empty for the empty name.
func (t *running) secret(name string) ([]byte, error) {
	if name != "" && t.secrets[name] == nil {
		return nil, fmt.Errorf("no control plane has given this gateway the stored secret %q", name)
	}
	return t.secrets[name], nil
}

// login returns the password without the newline that a file or echo leaves, and the settings for TLS.
func (t *running) login(broker *spec.Broker) (password string, security *tls.Config, err error) {
	stored, err := t.secret(broker.Password)
	if err != nil {
		return "", nil, err
	}
	security = &tls.Config{MinVersion: tls.VersionTLS12}
	if broker.CA != "" {
		security.RootCAs = x509.NewCertPool()
		security.RootCAs.AppendCertsFromPEM([]byte(broker.CA))
	}
	if broker.Certificate != "" {
		pem, err := t.secret(broker.Certificate)
		if err != nil {
			return "", nil, err
		}
		pair, err := tls.X509KeyPair(pem, pem)
		if err != nil {
			return "", nil, fmt.Errorf("the secret %q is not a certificate and its key, in PEM", broker.Certificate)
		}
		security.Certificates = []tls.Certificate{pair}
	}
	return strings.TrimRight(string(stored), "\r\n"), security, nil
}

// sessionName is the same in every gateway of the zone, so that one goes on where another has left off.
// Another filter gets another session, since the old one would go on with its subscription.
func (t *running) sessionName(broker *spec.Broker) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{t.Project, t.Zone, t.name, broker.Filter}))
	return fmt.Sprintf("tappet-%x", sum[:8])
}
