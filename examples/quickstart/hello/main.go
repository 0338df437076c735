// Hello says where it runs. With ?sleep=2s it takes that long.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
	"time"
)

func main() {
	log.Fatal(
		http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			pause, _ := time.ParseDuration(r.URL.Query().Get("sleep"))
			time.Sleep(pause)
			fmt.Fprintf(w, "hello from %s\n", r.Header.Get("x-tappet-worker"))
		})),
	)
}
