package invoker

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tappet/internal/protocol/wire"
)

func maxBody(size int64) func(*Profile, *Catalog) {
	return func(_ *Profile, catalog *Catalog) { catalog.MaxBody = size }
}

func TestBodyOverMaxBodyIsRefused(t *testing.T) {
	// The smaller limit is for bodies in memory, and the larger for those in files.
	for name, limit := range map[string]int64{"small": 1 << 10, "large": 2 << 20} {
		t.Run(name, func(t *testing.T) {
			w := startWorker(t, maxBody(limit))
			conn := w.dial()
			for _, chunked := range []bool{false, true} {
				conn.mustRefuse(testCall{target: "f", size: limit + 1, chunked: chunked}, wire.CannotHold)
				conn.mustRefuse(testCall{target: "f", size: 8 * limit, chunked: chunked}, wire.CannotHold)
				conn.mustServe(testCall{target: "f", size: limit, chunked: chunked})
			}
			w.mustHaveStarted(2)
		})
	}
}

func TestChangedMaxBody(t *testing.T) {
	w := startWorker(t, maxBody(2000))
	conn := w.dial()
	w.update(maxBody(4000))
	conn.mustServe(testCall{target: "f", size: 4000})

	// A gateway may be two changes behind.
	w.update(maxBody(3000))
	w.update(maxBody(2000))
	conn.mustServe(testCall{target: "f", size: 4000})
	conn.mustRefuse(testCall{target: "f", size: 4001}, wire.CannotHold)
	if later := w.view.Load().spoolLimits(time.Now().Add(maxBodyGrace), 0); later.Body != 2000 {
		t.Errorf("after the grace period the limit is %d, want 2000", later.Body)
	}
}

func TestFullSpoolRefuses(t *testing.T) {
	const size = 2 << 20
	w := startWorker(t, maxBody(size))
	var finishes []func()
	for range 4 {
		finishes = append(finishes, w.hold(testCall{size: size}))
	}
	conn := w.dial()
	conn.mustRefuse(testCall{target: "f", size: size}, wire.CannotHold)
	conn.mustRefuse(testCall{target: "f", size: 1, chunked: true}, wire.CannotHold)
	conn.mustServe(testCall{target: "f", size: 1})
	w.mustHaveStarted(5)

	for _, finish := range finishes {
		finish()
	}
	// Each body gives its room back, or the later of these would not fit.
	for range 6 {
		conn.mustServe(testCall{target: "f", size: size, chunked: true})
	}
}

func TestOfferIsReadBeforeTheBodyIsStored(t *testing.T) {
	inv := New(Options{Profile: Profile{Label: "w"}, Containers: ContainerOptions{CacheDir: t.TempDir()}})
	defer inv.Close()
	// Storing a body of unknown size now fails, which would give another reason.
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	for offer, want := range map[string]Reason{"worker=another": wire.BadOffer, "worker=w": wire.NoFunction} {
		request := httptest.NewRequest(http.MethodPost, FunctionPrefix+"f", io.MultiReader(strings.NewReader("body")))
		request.Header.Set(OfferHeader, offer)
		reply := httptest.NewRecorder()
		inv.ServeHTTP(reply, request)
		if got := reply.Header().Get(RefusedHeader); got != string(want) {
			t.Errorf("%s was refused with %q, want %q", offer, got, want)
		}
	}
}

const largeBody = 1 << 20

// offerLarge is a call of largeBody bytes, as by HTTP/2. It reports whether any of them was read.
// If one is, whenRead runs first.
func (w *testWorker) offerLarge(c testCall, whenRead func()) (refused Reason, read bool) {
	c.target = "f"
	c.size = largeBody
	request := c.request(w.t)
	request.RequestURI = request.URL.Path
	request.ProtoMajor = 2
	request.Body = io.NopCloser(io.MultiReader(onRead(func() {
		read = true
		whenRead()
	}), request.Body))
	reply := httptest.NewRecorder()
	w.ServeHTTP(reply, request)
	return Reason(reply.Header().Get(RefusedHeader)), read
}

// onRead is an empty reader.
type onRead func()

func (do onRead) Read([]byte) (int, error) {
	do()
	return 0, io.EOF
}

func TestLargeCallIsRefusedOnItsHeaders(t *testing.T) {
	w := startWorker(t, oneSlot)
	expect := func(c testCall, whenRead func(), want Reason, wantRead bool) {
		t.Helper()
		if refused, read := w.offerLarge(c, whenRead); refused != want || read != wantRead {
			t.Errorf("%+v: refused with %q, read %t; want %q and %t", c, refused, read, want, wantRead)
		}
	}
	nothing := func() {}
	expect(testCall{offer: Offer{MaxLatency: 1}}, nothing, wire.OverLatency, false)

	t.Log("The slot that a ticket has reserved is there for its call only.")
	mustSay(t, w.sendTicket("1", "room", Offer{}), wire.Granted)
	expect(testCall{header: map[string]string{wire.TicketHeader: "1"}}, func() {
		expect(testCall{}, nothing, wire.NoSlot, false)
	}, "", true)

	t.Log("An upload holds no slot, and its rule is checked again when it ends.")
	var finish func()
	limited := testCall{offer: Offer{MaxConcurrent: 1}}
	expect(limited, func() { finish = w.hold(testCall{}) }, wire.OverConcurrency, true)
	expect(limited, nothing, wire.OverConcurrency, false)

	t.Log("A call that may queue is read.")
	expect(testCall{offer: Offer{MayWait: true}}, finish, "", true)
	w.mustHaveStarted(3)
}

func TestFullWorkerSaysThatItCannotHoldABody(t *testing.T) {
	w := startWorker(t, func(profile *Profile, catalog *Catalog) {
		profile.Slots = 1
		catalog.MaxBody = largeBody - 1
	})
	defer w.hold(testCall{})()
	if refused, read := w.offerLarge(testCall{}, func() {}); refused != wire.CannotHold || read {
		t.Errorf("refused with %q, read %t", refused, read)
	}
}
