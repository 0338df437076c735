package forward

import (
	"errors"
	"io"
	"net/http"
	"time"
)

// tunnel carries a WebSocket until either side closes it. It holds its slot for as long.
func (e *exchange) tunnel(response *http.Response) error {
	if !wantsWebSocket(e.Request.Header) || !wantsWebSocket(response.Header) {
		return errors.New("the function switched to a protocol that the caller did not ask for")
	}
	caller, buffered, err := http.NewResponseController(e.w).Hijack()
	if err != nil {
		return err
	}
	defer caller.Close()
	e.result.Replying = true
	_, _ = caller.SetDeadline(time.Time{}), e.conn.SetDeadline(time.Time{})

	_, _ = buffered.WriteString("HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n")
	_ = e.copyHeader(response).Write(buffered)
	_, _ = buffered.WriteString("\r\n")
	if buffered.Flush() != nil {
		return nil
	}
	ended := make(chan struct{}, 2)
	pipe := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from)
		ended <- struct{}{}
	}
	go pipe(caller, e.conn.reader)
	go pipe(e.conn.Conn, buffered.Reader)
	<-ended
	_, _ = caller.Close(), e.conn.Close()
	<-ended
	return nil
}
