package http2

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
)

func optionsWith(handler http.HandlerFunc) Options {
	return Options{
		Handler: handler, Log: slog.New(slog.DiscardHandler), HeaderBytes: 32 << 10,
		Body: time.Minute, Idle: time.Hour, Silence: 4 * time.Second, Fresh: true,
	}
}

// clientOf is Go's own HTTP/2 client, which checks the protocol from the other side.
func clientOf(t *testing.T, handler http.HandlerFunc) (client *http.Client, url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for socket, err := listener.Accept(); err == nil; socket, err = listener.Accept() {
			go func() {
				defer socket.Close()
				Serve(socket, socket, nil, optionsWith(handler))
			}()
		}
	}()
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	t.Cleanup(func() {
		transport.CloseIdleConnections()
		_ = listener.Close()
	})
	return &http.Client{Transport: transport}, "http://" + listener.Addr().String()
}

func TestBodiesLargerThanTheWindowsArriveWhole(t *testing.T) {
	client, url := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("X-Long", strings.Repeat("~", 2*frameSize))
		_, _ = w.Write(body)
		w.Header().Set(http.TrailerPrefix+"X-Sum", r.Trailer.Get("X-Sum"))
	})
	var calls sync.WaitGroup
	for _, size := range []int{1, frameSize, initialWindow + 1, FirstWindow, FirstWindow + 1, 3*streamWindow + 7} {
		calls.Go(func() {
			body := bytes.Repeat([]byte("abcdefg"), size)[:size]
			request, _ := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
			sum := fmt.Sprintf("%x", sha256.Sum256(body))
			request.Trailer = http.Header{"X-Sum": {sum}}
			response, err := client.Do(request)
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			got, err := io.ReadAll(response.Body)
			if err != nil || !bytes.Equal(got, body) || response.Trailer.Get("X-Sum") != sum ||
				len(response.Header.Get("X-Long")) != 2*frameSize {
				t.Errorf("%d bytes came back as %d, with the trailers %v: %v", size, len(got), response.Trailer, err)
			}
		})
	}
	calls.Wait()
}

func TestReplyThatIsNotWholeIsBrokenOff(t *testing.T) {
	client, url := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		if r.RequestURI == "/short" {
			w.Header().Set("Content-Length", "10")
		}
		_, _ = io.WriteString(w, "half")
		if r.RequestURI == "/abort" {
			panic(http.ErrAbortHandler)
		}
	})
	for path, whole := range map[string]bool{"/short": false, "/abort": false, "/fine": true} {
		response, err := client.Get(url + path)
		if err == nil {
			_, err = io.ReadAll(response.Body)
			_ = response.Body.Close()
		}
		if (err == nil) != whole {
			t.Errorf("%s: %v", path, err)
		}
	}
}

// peer is a client that a test steers frame by frame. It needs synctest.
type peer struct {
	*http2.Framer
	leave chan struct{}
	// writes counts the server's.
	writes atomic.Int32
	mu     sync.Mutex
	// heard has the frames that tests look at, as text.
	heard []string
	ping  [8]byte
}

func connect(t *testing.T, options Options) *peer {
	near, far := net.Pipe()
	t.Cleanup(func() { _ = near.Close() })
	p := &peer{Framer: http2.NewFramer(near, near), leave: make(chan struct{})}
	p.ReadMetaHeaders = hpack.NewDecoder(tableSize, nil)
	go func() {
		defer far.Close()
		Serve(countedWrites{far, &p.writes}, far, p.leave, options)
	}()
	_, _ = io.WriteString(near, http2.ClientPreface)
	go func() {
		for frame, err := p.ReadFrame(); err == nil; frame, err = p.ReadFrame() {
			p.note(frame)
		}
	}()
	return p
}

func (p *peer) note(frame http2.Frame) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch f := frame.(type) {
	case *http2.MetaHeadersFrame:
		p.heard = append(p.heard, fmt.Sprint(f.StreamID, ": ", f.PseudoValue("status")))
	case *http2.RSTStreamFrame:
		p.heard = append(p.heard, fmt.Sprint(f.StreamID, ": ", f.ErrCode))
	case *http2.GoAwayFrame:
		p.heard = append(p.heard, fmt.Sprint("away after ", f.LastStreamID))
	case *http2.WindowUpdateFrame:
		if f.Increment != connWindow-initialWindow {
			p.heard = append(p.heard, fmt.Sprint(f.StreamID, ": ", f.Increment, " more"))
		}
	case *http2.PingFrame:
		p.ping = f.Data
		p.heard = append(p.heard, "ping")
	}
}

func (p *peer) mustHaveHeard(t *testing.T, want ...string) {
	t.Helper()
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !slices.Equal(p.heard, want) {
		t.Fatalf("heard %q, want %q", p.heard, want)
	}
	p.heard = nil
}

// headBlock takes more fields as names and values.
func headBlock(path string, more ...string) []byte {
	var block bytes.Buffer
	encoder := hpack.NewEncoder(&block)
	fields := append([]string{":method", "POST", ":scheme", "http", ":authority", "x", ":path", path}, more...)
	for field := range slices.Chunk(fields, 2) {
		_ = encoder.WriteField(hpack.HeaderField{Name: field[0], Value: field[1], Sensitive: true})
	}
	return block.Bytes()
}

func (p *peer) open(id uint32, end bool, path string, more ...string) {
	_ = p.WriteHeaders(http2.HeadersFrameParam{
		StreamID: id, BlockFragment: headBlock(path, more...), EndStream: end, EndHeaders: true,
	})
}

func TestLeavingRefusesOnlyLaterStreams(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		finish := make(chan struct{})
		p := connect(t, optionsWith(func(http.ResponseWriter, *http.Request) { <-finish }))
		p.open(1, true, "/")
		synctest.Wait()
		close(p.leave)
		p.mustHaveHeard(t, "away after 1")
		p.open(3, true, "/")
		p.mustHaveHeard(t, "3: REFUSED_STREAM")
		close(finish)
		p.mustHaveHeard(t, "1: 200")
	})
}

func TestBadRequestEndsOnlyItself(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := connect(t, optionsWith(func(w http.ResponseWriter, r *http.Request) {
			if _, err := io.ReadAll(r.Body); err != nil {
				w.WriteHeader(http.StatusBadRequest)
			}
		}))
		p.open(1, true, "/a HTTP/1.1")
		p.mustHaveHeard(t, "1: PROTOCOL_ERROR")
		p.open(3, false, "/", "content-length", "3")
		_ = p.WriteData(3, true, []byte("long"))
		p.mustHaveHeard(t, "3: 400")
		p.open(5, false, "/", "content-length", "3")
		_ = p.WriteData(5, true, []byte("a"))
		p.mustHaveHeard(t, "5: 400")
		p.open(7, false, "/", "content-length", "3")
		time.Sleep(time.Minute)
		p.mustHaveHeard(t, "7: 400", "7: NO_ERROR")
		p.open(9, true, "/")
		p.mustHaveHeard(t, "9: 200")
	})
}

func (p *peer) send(id uint32, size int) {
	for chunk := range slices.Chunk(make([]byte, size), frameSize) {
		_ = p.WriteData(id, false, chunk)
	}
}

func TestWindowOpensOnlyForABodyThatIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		decide := make(chan struct{})
		p := connect(t, optionsWith(func(w http.ResponseWriter, r *http.Request) {
			if r.RequestURI == "/read" {
				_, _ = io.Copy(io.Discard, r.Body)
				return
			}
			<-decide
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		large := []string{"content-length", fmt.Sprint(8 << 20)}
		p.open(1, false, "/refuse", large...)
		p.send(1, FirstWindow)
		p.mustHaveHeard(t)
		p.open(3, false, "/refuse", large...)
		p.send(3, FirstWindow+1)
		p.mustHaveHeard(t, "3: FLOW_CONTROL_ERROR")
		close(decide)
		p.mustHaveHeard(t, "1: 503", "1: NO_ERROR")

		p.open(5, false, "/read", large...)
		p.mustHaveHeard(t, fmt.Sprint("5: ", streamWindow-FirstWindow, " more"))

		// A body of unknown length must first show that it is large.
		p.open(7, false, "/read")
		p.send(7, FirstWindow/4-1)
		p.mustHaveHeard(t)
		p.send(7, 1)
		p.mustHaveHeard(t, fmt.Sprint("7: ", streamWindow-FirstWindow+FirstWindow/4, " more"))
	})
}

func TestSlowRestOfARefusedBodyGetsSignsOfLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := connect(t, optionsWith(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}))
		p.open(1, false, "/")
		p.mustHaveHeard(t, "1: 503", "1: NO_ERROR")
		for range 3 {
			p.send(1, 10)
			p.mustHaveHeard(t)
			time.Sleep(time.Second)
			p.send(1, 10)
			p.mustHaveHeard(t, "0: 20 more")
		}
	})
}

func TestRequestAfterAStallRunsOnlyIfTheClientAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var ran []string
		p := connect(t, optionsWith(func(w http.ResponseWriter, r *http.Request) {
			if w.(Asker).StillWanted(time.Second) {
				ran = append(ran, r.RequestURI)
			} else {
				w.WriteHeader(http.StatusServiceUnavailable)
			}
		}))
		p.open(1, true, "/at-once")
		p.mustHaveHeard(t, "1: 200")

		time.Sleep(5 * time.Second)
		p.open(3, true, "/given-up")
		p.open(5, true, "/wanted")
		p.mustHaveHeard(t, "ping")
		_ = p.WriteRSTStream(3, http2.ErrCodeCancel)
		_ = p.WritePing(true, p.ping)
		p.mustHaveHeard(t, "5: 200")

		time.Sleep(5 * time.Second)
		p.open(7, true, "/client-gone")
		time.Sleep(time.Second)
		p.mustHaveHeard(t, "ping", "7: 503")
		if want := []string{"/at-once", "/wanted"}; !slices.Equal(ran, want) {
			t.Errorf("%q ran, want %q", ran, want)
		}
	})
}

func TestStreamsSeeNoneOfEachOthersHeaders(t *testing.T) {
	client, url := clientOf(t, func(w http.ResponseWriter, r *http.Request) {
		for name := range r.Header {
			if strings.HasPrefix(name, "X-") {
				w.Header().Set(name, "seen")
			}
		}
	})
	for i := range 20 {
		request, _ := http.NewRequest(http.MethodGet, url, nil)
		name := fmt.Sprint("X-", i)
		request.Header.Set(name, "sent")
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		delete(response.Header, "Content-Length")
		if len(response.Header) != 1 || response.Header.Get(name) != "seen" {
			t.Fatalf("%s came back as %v", name, response.Header)
		}
	}
}

func TestWatcherHearsOfAHangUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var heard, stopped sync.Map
		p := connect(t, optionsWith(func(w http.ResponseWriter, r *http.Request) {
			watcher := w.(Watcher)
			if r.RequestURI == "/late" {
				<-r.Context().Done()
			}
			watcher.OnHangUp(func() { heard.Store(r.RequestURI, true) })
			if r.RequestURI != "/stopped" {
				<-r.Context().Done()
			}
			stopped.Store(r.RequestURI, watcher.StopWatching())
			<-r.Context().Done()
		}))
		expect := func(path string, want bool) {
			t.Helper()
			synctest.Wait()
			_, ran := heard.Load(path)
			if kept, _ := stopped.Load(path); ran != want || kept != !want {
				t.Errorf("%s: the function ran: %t; StopWatching said %v", path, ran, kept)
			}
		}
		for i, path := range []string{"/reset", "/late", "/stopped"} {
			id := uint32(1 + 2*i)
			p.open(id, true, path)
			synctest.Wait()
			_ = p.WriteRSTStream(id, http2.ErrCodeCancel)
			expect(path, path != "/stopped")
		}
		p.open(7, true, "/lost")
		// A stream with an even id ends the connection.
		p.open(8, true, "/")
		expect("/lost", true)
	})
}

// countedWrites is a socket that counts its writes.
type countedWrites struct {
	net.Conn
	count *atomic.Int32
}

func (c countedWrites) Write(p []byte) (int, error) {
	c.count.Add(1)
	return c.Conn.Write(p)
}

func TestRepliesThatAreReadyTogetherShareWrites(t *testing.T) {
	// Another thread could send a reply before the next one has had its turn.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	synctest.Test(t, func(t *testing.T) {
		const streams = 20
		finish := make(chan struct{})
		p := connect(t, optionsWith(func(_ http.ResponseWriter, r *http.Request) {
			if r.RequestURI == "/stays" {
				<-r.Context().Done()
			}
			<-finish
		}))
		p.open(1, true, "/stays")
		for i := range uint32(streams) {
			p.open(3+2*i, true, "/")
		}
		synctest.Wait()
		p.writes.Store(0)
		close(finish)
		synctest.Wait()
		if writes := p.writes.Load(); len(p.heard) != streams || writes > streams/2 {
			t.Errorf("%d writes brought %q", writes, p.heard)
		}

		t.Log("A reply does not wait for company.")
		p.heard = nil
		p.open(101, true, "/")
		p.mustHaveHeard(t, "101: 200")
	})
}

// FuzzServe holds that no bytes make the server panic, hang, or pass on a target that could split a request line.
func FuzzServe(f *testing.F) {
	var seed bytes.Buffer
	framer := http2.NewFramer(&seed, nil)
	_ = framer.WriteSettings(http2.Setting{ID: http2.SettingInitialWindowSize, Val: 2})
	_ = framer.WriteHeaders(http2.HeadersFrameParam{
		StreamID: 1, BlockFragment: headBlock("/f", "content-length", "4"), EndHeaders: true,
	})
	_ = framer.WriteDataPadded(1, true, []byte("body"), make([]byte, 3))
	_ = framer.WriteWindowUpdate(1, 9)
	_ = framer.WritePing(true, [8]byte{})
	_ = framer.WriteRSTStream(1, http2.ErrCodeCancel)
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, frames []byte) {
		synctest.Test(t, func(t *testing.T) {
			near, far := net.Pipe()
			defer near.Close()
			go func() { _, _ = io.Copy(io.Discard, near) }()
			options := optionsWith(func(w http.ResponseWriter, r *http.Request) {
				if strings.ContainsAny(r.Method+r.RequestURI+r.Host, " \r\n") {
					t.Errorf("passed on %q %q for %q", r.Method, r.RequestURI, r.Host)
				}
				_, _ = io.Copy(w, r.Body)
			})
			options.Log = slog.New(slog.NewTextHandler(failing{t}, nil))
			Serve(far, io.MultiReader(strings.NewReader(http2.ClientPreface), bytes.NewReader(frames)), nil, options)
		})
	})
}

// failing fails a test with whatever is written to it.
type failing struct{ t *testing.T }

func (f failing) Write(p []byte) (int, error) {
	f.t.Error(string(p))
	return len(p), nil
}
