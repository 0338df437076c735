// Reverseproxy is Go's own, with pooled connections. Its arguments are the address to listen on and the one to call.
package main

import (
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"sync"
)

// buffers spares the baseline an allocation of 32 KiB on each call, as anybody who cared for its speed would.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[32 << 10]byte); ok {
		return buffer[:]
	}
	return make([]byte, 32<<10)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[32 << 10]byte)(buffer)) }

func main() {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: os.Args[2]})
	proxy.Transport, proxy.BufferPool = &http.Transport{MaxIdleConnsPerHost: 1000, DisableCompression: true}, &buffers{}
	log.Fatal(http.ListenAndServe(os.Args[1], proxy))
}
