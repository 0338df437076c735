// Where says which function it is, and where it runs.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"
)

func main() {
	log.Fatal(
		http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintln(w, os.ExpandEnv("$TAPPET_FUNCTION ran on $TAPPET_WORKER in $TAPPET_ZONE"))
		})),
	)
}
