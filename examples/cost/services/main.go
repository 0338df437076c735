// Services stands in for five services at different distances from two zones. POST /swap exchanges the zones.
package main

import (
	"cmp"
	"flag"
	"log"
	"net/http"
	"sync/atomic"
	"time"
)

// delays are in milliseconds, from the east and from the west.
var delays = map[string][2]time.Duration{
	"IsPremiumUser": {10, 20}, "PremiumService": {10, 60}, "BasicService": {50, 10}, "Map": {10, 40}, "Reduce": {20, 5},
}

func main() {
	listen := flag.String("listen", "127.0.0.1:7400", "where to serve")
	flag.Parse()
	var swaps atomic.Int64
	http.HandleFunc("POST /swap", func(http.ResponseWriter, *http.Request) { swaps.Add(1) })
	http.HandleFunc("GET /{service}", func(_ http.ResponseWriter, r *http.Request) {
		side := swaps.Load()
		// An invoker's probe names its zone in a header.
		if cmp.Or(r.URL.Query().Get("zone"), r.Header.Get("x-tappet-zone")) == "west" {
			side++
		}
		time.Sleep(delays[r.PathValue("service")][side%2] * time.Millisecond)
	})
	log.Fatal(http.ListenAndServe(*listen, nil))
}
