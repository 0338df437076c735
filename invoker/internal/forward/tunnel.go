package forward

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"time"
)

// tunnel carries a WebSocket until either side closes it. It holds its slot for as long.
func (e *exchange) tunnel(response *http.Response) error {
	if !WantsWebSocket(e.Request.Header) || !WantsWebSocket(response.Header) {
		return errors.New("the function switched to a protocol that the caller did not ask for")
	}
	accept := e.acceptByHijack
	if e.Request.ProtoMajor > 1 {
		accept = e.acceptAsStream
	}
	caller, err := accept(response)
	if err != nil {
		return err
	}
	e.result.Replying = true
	_ = e.conn.SetDeadline(time.Time{})
	ended := make(chan struct{}, 2)
	pipe := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		ended <- struct{}{}
	}
	go pipe(caller, e.conn.reader)
	go pipe(e.conn.Conn, caller)
	<-ended
	_, _ = caller.Close(), e.conn.Close()
	<-ended
	return nil
}

// callerEnd is the caller's end of a tunnel.
type callerEnd struct {
	io.Reader
	io.Writer
	io.Closer
}

func (e *exchange) acceptByHijack(response *http.Response) (io.ReadWriteCloser, error) {
	conn, buffered, err := http.NewResponseController(e.w).Hijack()
	if err != nil {
		return nil, err
	}
	_ = conn.SetDeadline(time.Time{})
	_, _ = buffered.WriteString("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n")
	_ = e.copyHeader(response).Write(buffered)
	_, _ = buffered.WriteString("\r\n")
	// After a failure the first read ends the tunnel.
	_ = buffered.Flush()
	return callerEnd{buffered.Reader, conn, conn}, nil
}

// acceptAsStream is for HTTP/2, where 200 accepts a WebSocket (RFC 8441).
func (e *exchange) acceptAsStream(response *http.Response) (io.ReadWriteCloser, error) {
	delete(e.copyHeader(response), "Content-Length")
	e.w.WriteHeader(http.StatusOK)
	_ = http.NewResponseController(e.w).Flush()
	return callerEnd{e.Request.Body, flushingWriter{e.w}, e.Request.Body}, nil
}

type flushingWriter struct{ w http.ResponseWriter }

func (f flushingWriter) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	return n, cmp.Or(err, http.NewResponseController(f.w).Flush())
}
