// Data serves a small and a large document at two addresses, one 2 ms away and one 80 ms.
//
// The distance is simulated. A reply takes a round trip, and one more for each further MiB,
// as it would with TCP's window full.
package main

import (
	"flag"
	"fmt"
	"log"
	"net/http"
	"slices"
	"strings"
	"time"
)

const window = 1 << 20

var documents = map[string][]byte{"/small": document("small", 106), "/large": document("large", 8<<20)}

func document(title string, size int) []byte {
	head, tail := `{"text":"`, fmt.Sprintf(`","title":%q}`, title)
	return []byte(head + strings.Repeat("x", size-len(head)-len(tail)) + tail)
}

func main() {
	near := flag.String("near", "127.0.0.1:7201", "the address that is 2 ms away")
	far := flag.String("far", "127.0.0.1:7202", "the address that is 80 ms away")
	flag.Parse()
	go serve(*near, 2*time.Millisecond)
	serve(*far, 80*time.Millisecond)
}

func serve(address string, roundTrip time.Duration) {
	log.Fatal(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if documents[r.URL.Path] == nil {
			http.NotFound(w, r)
		}
		for piece := range slices.Chunk(documents[r.URL.Path], window) {
			time.Sleep(roundTrip)
			_, _ = w.Write(piece)
		}
	})))
}
