// Package callstore keeps asynchronous calls in NATS JetStream, embedded or shared.
//
// A call is one subject with one message, which each change replaces by compare-and-set. So a claim is durable before
// the call is sent, and has one winner. Nothing rests on JetStream's own delivery, which is at least once.
package callstore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Options say where the calls are.
type Options struct {
	// Dir is for the embedded server.
	Dir string
	// URL lists the servers of a cluster to use in its place. CA and Credentials are files, and may be empty.
	URL, CA, Credentials string
	// Zone keeps the calls of different zones apart in one cluster.
	Zone string
	Log  *slog.Logger
	// Damaged is told what the embedded server has found wrong with its files.
	Damaged func(problem string)
}

// Store is safe for concurrent use.
type Store struct {
	// embedded is nil for a cluster.
	embedded *server.Server
	conn     *nats.Conn
	js       jetstream.JetStream
	stream   jetstream.Stream
	objects  jetstream.ObjectStore
	// name is the stream's and the object store's, and starts every subject.
	name string
	// batched has the writes that wait for the embedded server.
	batched     chan batchedWrite
	stopBatches context.CancelFunc
}

// Open makes the stream if there is none.
func Open(ctx context.Context, options Options) (_ *Store, err error) {
	s := &Store{name: "tappet", batched: make(chan batchedWrite, largestBatch)}
	ctx, s.stopBatches = context.WithCancel(ctx)
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if options.URL == "" {
		err = s.embed(options)
	} else {
		s.name = fmt.Sprintf("tappet-%.6x", sha256.Sum256([]byte(options.Zone)))
		err = s.connect(options)
	}
	if err != nil {
		return nil, err
	}
	if s.js, err = jetstream.New(s.conn); err != nil {
		return nil, err
	}
	if !s.IsShared() {
		go s.writeBatches(ctx)
	}
	return s, s.openStreams(ctx)
}

func (s *Store) embed(options Options) (err error) {
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return err
	}
	s.embedded, err = server.NewServer(&server.Options{
		ServerName: "tappet", DontListen: true, NoSigs: true,
		JetStream: true, StoreDir: options.Dir, SyncAlways: true,
		// The queue enforces its own limit, so that a call which it has accepted can always be changed.
		JetStreamMaxStore: 1 << 60, JetStreamMaxMemory: 64 << 20,
	})
	if err != nil {
		return err
	}
	s.embedded.SetLogger(serverLog{options.Log, options.Damaged}, false, false)
	s.embedded.Start()
	if !s.embedded.ReadyForConnections(time.Minute) || !s.embedded.JetStreamEnabled() {
		return errors.New("the embedded NATS server did not start")
	}
	s.conn, err = nats.Connect("", nats.InProcessServer(s.embedded), nats.MaxReconnects(-1))
	return err
}

func (s *Store) connect(options Options) (err error) {
	all := []nats.Option{
		nats.Name("tappet gateway"), nats.MaxReconnects(-1), nats.ReconnectWait(250 * time.Millisecond),
		nats.PingInterval(2 * time.Second),
		// A write that was given up on must not be sent much later.
		nats.ReconnectBufSize(-1),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { options.Log.Debug("NATS", "error", err) }),
	}
	if options.CA != "" {
		all = append(all, nats.RootCAs(options.CA))
	}
	if options.Credentials != "" {
		all = append(all, nats.UserCredentials(options.Credentials))
	}
	s.conn, err = nats.Connect(options.URL, all...)
	return err
}

// openStreams leaves those that exist as they are, since an operator may have changed their replicas.
func (s *Store) openStreams(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	replicas := 1
	if s.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	if s.stream, err = s.js.Stream(ctx, s.name); errors.Is(err, jetstream.ErrStreamNotFound) {
		s.stream, err = s.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: s.name, Subjects: []string{s.subject("*")}, Replicas: replicas, Storage: jetstream.FileStorage,
			MaxMsgsPerSubject: 1, AllowMsgTTL: true,
			// In a cluster, a direct read may come from a replica that is behind.
			AllowAtomicPublish: !s.IsShared(), AllowDirect: !s.IsShared(),
		})
	}
	if err != nil {
		return fmt.Errorf("open the stream %s: %w", s.name, err)
	}
	if s.objects, err = s.js.ObjectStore(ctx, s.name); errors.Is(err, jetstream.ErrBucketNotFound) {
		s.objects, err = s.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: s.name, Replicas: replicas})
	}
	if err != nil {
		return fmt.Errorf("open the object store %s: %w", s.name, err)
	}
	return nil
}

func (s *Store) subject(key string) string { return s.name + ".call." + key }

// IsShared reports whether other gateways may have the same calls.
func (s *Store) IsShared() bool { return s.embedded == nil }

// Close stops the embedded server too.
func (s *Store) Close() {
	s.stopBatches()
	if s.conn != nil {
		s.conn.Close()
	}
	if s.embedded != nil {
		s.embedded.Shutdown()
		s.embedded.WaitForShutdown()
	}
}

// serverLog implements server.Logger.
type serverLog struct {
	log     *slog.Logger
	damaged func(problem string)
}

func (serverLog) Noticef(string, ...any) {}
func (serverLog) Debugf(string, ...any)  {}
func (serverLog) Tracef(string, ...any)  {}

func (l serverLog) Warnf(format string, args ...any) {
	l.log.Warn("NATS: " + fmt.Sprintf(format, args...))
}

func (l serverLog) Errorf(format string, args ...any) {
	l.damaged("NATS reports: " + fmt.Sprintf(format, args...))
}

func (l serverLog) Fatalf(format string, args ...any) { l.Errorf(format, args...) }
