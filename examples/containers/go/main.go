// Go greets its caller, as a Knative or Cloud Run service would.
package main

import (
	"cmp"
	"fmt"
	"log"
	"net/http"
	"os"
)

func main() {
	// A container has a network of its own, so this is not the machine's port.
	log.Fatal(http.ListenAndServe(":"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		fmt.Fprintf(w, "hello %s, from Go\n", cmp.Or(r.URL.Query().Get("name"), "world"))
	})))
}
