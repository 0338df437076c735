// Package queue takes a gateway's asynchronous calls, keeps them, and sends each through the gateway's own Envoy.
//
// The store is the truth, and every change to a call is a compare-and-set there. The index follows the store, and only
// says which call to look at next. So gateways that share a store need agree on nothing else.
package queue

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"tappet/internal/gateway/queue/callstore"
	"tappet/internal/util/backoff"
	"tappet/internal/util/filelock"
)

// Options describe a gateway's queue.
type Options struct {
	Label string
	// Store's Dir is the queue's own folder.
	Store callstore.Options
	// MaxBytes is the size from which it refuses calls.
	MaxBytes int64
	// Dial leads to the listener of Envoy that trusts our headers.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Opened is called once the queue is needed.
	Opened func()
	Log    *slog.Logger
}

// Queue starts nothing until it is needed. It is safe for concurrent use.
type Queue struct {
	options Options
	// owner tells this process from any other, and from its own earlier runs.
	owner     string
	transport *http.Transport
	release   atomic.Pointer[release]
	// awaitedInVain is the last version that did not come.
	awaitedInVain atomic.Int64

	// ctx ends at Close. needed and ready are closed when the queue is first needed, and once it has read its store.
	ctx           context.Context
	cancel        context.CancelFunc
	need          func()
	needed, ready chan struct{}
	tasks         sync.WaitGroup

	// These are set before ready is closed.
	store   *callstore.Store
	witness *witness

	space space
	peers peers
	// wake tells the dispatcher to look again.
	wake chan struct{}

	// mu guards the rest.
	mu    sync.Mutex
	index index
	// working counts the goroutines that have a call, of which chores do not run it. stopping keeps more from starting.
	working, chores int
	stopping        bool
	// overdue has the calls that the last sweep found a chore for, and figures what it counted.
	overdue []*entry
	figures figures
	ended   map[string]int64
	// trouble passes, and damage stays until the process ends.
	trouble string
	damage  []string
}

// New returns a queue that must be closed. It opens at once if it is shared, or may hold calls from an earlier run.
func New(options Options) *Queue {
	q := &Queue{
		options: options, owner: options.Label + "/" + rand.Text()[:8],
		needed: make(chan struct{}), ready: make(chan struct{}), wake: make(chan struct{}, 1),
		index: newIndex(), ended: map[string]int64{},
		transport: &http.Transport{
			DialContext: options.Dial, MaxIdleConnsPerHost: 1000, IdleConnTimeout: time.Minute, DisableCompression: true,
		},
	}
	q.index.takeOver = q.takeOverAfter
	q.options.Store.Log = options.Log
	q.options.Store.Damaged = q.reportDamage
	q.release.Store(&release{replaced: make(chan struct{})})
	q.ctx, q.cancel = context.WithCancel(context.Background())
	q.need = sync.OnceFunc(func() {
		close(q.needed)
		options.Opened()
	})
	q.tasks.Go(q.run)
	if _, err := os.Stat(options.Store.Dir); err == nil || options.Store.URL != "" {
		q.need()
	}
	return q
}

// IsNeeded reports whether the queue has been opened, or is being.
func (q *Queue) IsNeeded() bool { return isClosed(q.needed) }

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}

// ErrUnavailable says that the store cannot be used now. Nothing has been stored.
var ErrUnavailable = errors.New("the queue is not available")

// Await opens the queue if need be, and returns once it can be used.
func (q *Queue) Await(ctx context.Context) error {
	if isClosed(q.ready) {
		return nil
	}
	q.need()
	select {
	case <-q.ready:
		return nil
	case <-ctx.Done():
	case <-time.After(10 * time.Second):
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return fmt.Errorf("%w: %s", ErrUnavailable, q.trouble)
}

const opening = "it is being opened"

func (q *Queue) run() {
	select {
	case <-q.needed:
	case <-q.ctx.Done():
		return
	}
	q.setTrouble(opening)
	for retry := backoff.New(100*time.Millisecond, 5*time.Second); ; {
		err := q.openAndServe()
		if err == nil || q.ctx.Err() != nil {
			return
		}
		if q.setTrouble("it cannot be opened: " + err.Error()) {
			q.options.Log.Error("cannot open the queue; still trying", "error", err)
		}
		retry.Wait(q.ctx)
	}
}

// openAndServe returns nil when the queue is closed.
func (q *Queue) openAndServe() (err error) {
	dir := q.options.Store.Dir
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	lock, err := filelock.Exclusive(dir)
	if errors.Is(err, filelock.ErrBusy) {
		return fmt.Errorf("another gateway is using %s", dir)
	} else if err != nil {
		return err
	}
	defer lock.Close()
	if q.witness, err = openWitness(filepath.Join(dir, "claims")); err != nil {
		return err
	}
	defer q.witness.close()
	if q.store, err = callstore.Open(q.ctx, q.options.Store); err != nil {
		return err
	}
	defer q.store.Close()
	if err := q.store.OnBeat(q.peers.heard); err != nil {
		return err
	}
	q.serve()
	return nil
}

func (q *Queue) serve() {
	var tasks sync.WaitGroup
	defer tasks.Wait()
	loaded := make(chan struct{})
	markLoaded := sync.OnceFunc(func() { close(loaded) })
	tasks.Go(func() {
		_ = q.store.Follow(q.ctx, q.noteChange, func() bool {
			q.noteCaughtUp()
			markLoaded()
			return true
		})
	})
	tasks.Go(q.beat)
	select {
	case <-loaded:
	case <-q.ctx.Done():
		return
	}
	q.checkForDamage()
	_, _ = q.measure()
	close(q.ready)
	// An idempotent call that a restart has cut short is seen to be one only with the catalog.
	q.releaseAt(q.ctx, 1)
	tasks.Go(q.keepHouse)
	q.dispatch()
	q.awaitWorkers(context.Background())
	q.noteOrderlyEnd()
}

// setTrouble reports whether the text is new.
func (q *Queue) setTrouble(text string) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	isNew := q.trouble != text
	q.trouble = text
	return isNew
}

// Drain starts no more calls, and returns when those that are running have ended or ctx has. It still accepts calls.
func (q *Queue) Drain(ctx context.Context) {
	q.mu.Lock()
	q.stopping = true
	running := q.working - q.chores
	q.mu.Unlock()
	if running > 0 {
		q.options.Log.Info("waiting for asynchronous calls to end", "calls", running)
	}
	q.awaitWorkers(ctx)
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.figures.queued > 0 && q.options.Store.URL == "" {
		q.options.Log.Warn("asynchronous calls stay queued until this gateway is back",
			"calls", q.figures.queued, "folder", q.options.Store.Dir)
	}
}

func (q *Queue) awaitWorkers(ctx context.Context) {
	for {
		q.mu.Lock()
		working := q.working
		q.mu.Unlock()
		if working == 0 || !backoff.Sleep(ctx, 10*time.Millisecond) {
			return
		}
	}
}

// Close gives up on calls that are still running, which the next start finds to be unknown.
func (q *Queue) Close() {
	q.cancel()
	q.tasks.Wait()
	q.transport.CloseIdleConnections()
}
