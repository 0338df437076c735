package differential

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http/httputil"
	"slices"
	"strconv"
	"strings"
	"time"
)

func dial(address string) (net.Conn, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return nil, err
	}
	return conn, conn.SetDeadline(time.Now().Add(*patience))
}

func writeFields(w io.Writer, all []field) {
	for _, f := range all {
		fmt.Fprintf(w, "%s: %s\r\n", f.Name, f.Value)
	}
	fmt.Fprint(w, "\r\n")
}

// http1Head is written by hand, since net/http would tidy it.
func (e *exchange) http1Head(host, target string) string {
	var head strings.Builder
	if e.absolute {
		target = "http://" + host + target
	}
	fmt.Fprintf(&head, "%s %s %s\r\n", e.method, target, e.protocol)
	if !e.noHost {
		fmt.Fprintf(&head, "Host: %s\r\n", host)
	}
	if e.chunk > 0 {
		head.WriteString("Transfer-Encoding: chunked\r\n")
	} else if e.body != nil {
		fmt.Fprintf(&head, "Content-Length: %d\r\n", len(e.body))
	}
	writeFields(&head, e.header)
	if e.rewrite != nil {
		return e.rewrite(head.String())
	}
	return head.String()
}

func (e *exchange) http1Body() []byte {
	if e.chunk == 0 {
		return e.body
	}
	var body bytes.Buffer
	for chunk := range slices.Chunk(e.body, e.chunk) {
		fmt.Fprintf(&body, "%X%s\r\n%s\r\n", len(chunk), e.extension, chunk)
	}
	body.WriteString("0\r\n")
	writeFields(&body, e.trailer)
	return body.Bytes()
}

// sendHTTP1 makes one request on a new connection, and reads while it writes.
func sendHTTP1(address, head string, body []byte, awaitsContinue bool) view {
	saw := view{}
	conn, err := dial(address)
	if err != nil {
		saw.addError(err)
		return saw
	}
	defer conn.Close()
	continued := make(chan struct{}, 1)
	written := make(chan struct{})
	go func() {
		defer close(written)
		// A failed write shows in what the server saw, and in the reply.
		_, _ = io.WriteString(conn, head)
		if awaitsContinue {
			if _, ok := <-continued; !ok {
				return
			}
		}
		_, _ = conn.Write(body)
	}()
	saw.addError(readReply(bufio.NewReader(conn), saw, strings.HasPrefix(head, "HEAD "), continued))
	close(continued)
	<-written
	return saw
}

func readReply(r *bufio.Reader, saw view, toHead bool, continued chan<- struct{}) error {
	for {
		head, err := readHead(r)
		if err != nil {
			return err
		}
		status := head.first("status")
		if status[0] != '1' || status == "101" {
			maps.Copy(saw, head)
			break
		}
		saw.addInterim(head)
		if status == "100" && len(continued) == 0 {
			continued <- struct{}{}
		}
	}
	if status := saw.first("status"); toHead || status == "204" || status == "304" {
		saw.addBody(nil)
		return nil
	}
	return readBody(r, saw)
}

func readHead(r *bufio.Reader) (view, error) {
	line, err := r.ReadString('\n')
	if err != nil {
		return nil, fmt.Errorf("no reply: %w", withoutAddresses(err))
	}
	words := strings.Fields(line)
	if len(words) < 2 || !strings.HasPrefix(line, "HTTP/1.") {
		return nil, fmt.Errorf("not a status line: %q", line)
	}
	head := view{"status": {words[1]}}
	return head, readFields(r, head, "header")
}

func readFields(r *bufio.Reader, saw view, section string) error {
	for {
		line, err := r.ReadString('\n')
		if err != nil || line == "\r\n" {
			return withoutAddresses(err)
		}
		name, value, _ := strings.Cut(line, ":")
		saw.addField(section, name, strings.Trim(value, " \t\r\n"))
	}
}

func readBody(r *bufio.Reader, saw view) error {
	chunked := saw.first("header transfer-encoding") == "chunked"
	length, noLength := strconv.Atoi(saw.first("header content-length"))
	var body []byte
	var err error
	switch {
	case chunked:
		body, err = io.ReadAll(httputil.NewChunkedReader(r))
	case noLength == nil:
		body = make([]byte, length)
		_, err = io.ReadFull(r, body)
	default:
		body, err = io.ReadAll(r)
	}
	if err != nil {
		return fmt.Errorf("the body broke off: %w", withoutAddresses(err))
	}
	saw.addBody(body)
	if chunked {
		return readFields(r, saw, "trailer")
	}
	return nil
}

// withoutAddresses lets equal failures read the same.
func withoutAddresses(err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	return err
}
