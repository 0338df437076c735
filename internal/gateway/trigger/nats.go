package trigger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"tappet/internal/spec"
)

// runNATS keeps one connection, until it is lost or ctx ends.
func (t *running) runNATS(ctx context.Context) error {
	password, security, err := t.login(t.NATS)
	if err != nil {
		return err
	}
	connected, lose := context.WithCancelCause(ctx)
	defer lose(nil)
	options := []nats.Option{
		nats.Name("tappet trigger " + t.name), nats.NoReconnect(), nats.PingInterval(10 * time.Second),
		nats.ClosedHandler(func(*nats.Conn) { lose(errors.New("the connection was lost")) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if !errors.Is(err, nats.ErrSlowConsumer) {
				lose(err)
			}
		}),
	}
	if strings.HasPrefix(t.NATS.URL, "tls:") {
		options = append(options, nats.Secure(security))
	}
	if t.NATS.Username != "" {
		options = append(options, nats.UserInfo(t.NATS.Username, password))
	} else if password != "" {
		options = append(options, nats.Token(password))
	}
	conn, err := nats.Connect(t.NATS.URL, options...)
	if err != nil {
		return err
	}
	defer conn.Close()
	if t.NATS.Stream != "" {
		err = t.consume(connected, conn)
	} else {
		err = t.listen(ctx, connected, conn)
	}
	return cmp.Or(context.Cause(connected), err)
}

// listen takes a plain subject's messages, which nobody would send again. So those that have come are stored even
// after the connection is lost or the trigger is stopped.
func (t *running) listen(ctx, connected context.Context, conn *nats.Conn) error {
	const mostWaiting = 10_000
	waiting := make(chan *nats.Msg, mostWaiting)
	subscription, err := conn.ChanQueueSubscribe(t.NATS.Filter, t.sessionName(t.NATS), waiting)
	if err == nil {
		err = conn.Flush()
	}
	if err != nil {
		return err
	}
	t.setConnection(nil)
	storing, cancel := withGrace(ctx, 5*time.Second)
	defer cancel()
	take := func(message *nats.Msg) error {
		dropped, _ := subscription.Dropped()
		t.update(func(s *spec.TriggerStatus) {
			s.Behind = int64(len(waiting))
			s.Skipped = max(s.Skipped, int64(dropped))
		})
		_, err := t.fire(storing, occurrence{
			subject: message.Subject, time: time.Now(), contentType: message.Header.Get("Content-Type"), payload: message.Data,
		})
		return err
	}
	for err == nil && connected.Err() == nil {
		select {
		case message := <-waiting:
			err = take(message)
		case <-connected.Done():
		}
	}
	_ = subscription.Drain()
	_ = conn.FlushTimeout(time.Second)
	for err == nil && len(waiting) > 0 {
		err = take(<-waiting)
	}
	return err
}

// consume acknowledges a stream's message once its call is on disk. The stream's sequence tells one that comes again.
func (t *running) consume(ctx context.Context, conn *nats.Conn) error {
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	config := jetstream.ConsumerConfig{
		Durable: t.sessionName(t.NATS), Description: "Tappet's trigger " + t.name, FilterSubject: t.NATS.Filter,
		DeliverPolicy: jetstream.DeliverNewPolicy, AckWait: 10 * time.Second, InactiveThreshold: sessionExpiry,
		MaxAckPending: unacknowledged,
	}
	if t.Ordered {
		// A message that is delivered again would otherwise come after later ones.
		config.MaxAckPending = 1
	}
	consumer, err := js.CreateOrUpdateConsumer(ctx, t.NATS.Stream, config)
	if err != nil {
		return fmt.Errorf("the stream %s: %w", t.NATS.Stream, err)
	}
	messages, err := consumer.Messages(jetstream.PullMaxMessages(unacknowledged),
		jetstream.WithMessagesErrOnMissingHeartbeat(true))
	if err != nil {
		return err
	}
	defer func() { _ = conn.FlushTimeout(time.Second) }()
	defer messages.Stop()
	t.setConnection(nil)
	for {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		where, err := message.Metadata()
		if err != nil {
			return err
		}
		t.update(func(s *spec.TriggerStatus) { s.Behind = int64(where.NumPending) })
		_, err = t.fire(ctx, occurrence{
			unique:  fmt.Sprintf("%s-%d-%d", where.Stream, where.Sequence.Stream, where.Timestamp.UnixNano()),
			subject: message.Subject(), time: where.Timestamp, contentType: message.Headers().Get("Content-Type"),
			payload: message.Data(),
		})
		if err != nil {
			return err
		}
		if err := message.Ack(); err != nil {
			return err
		}
	}
}
