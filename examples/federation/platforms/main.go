// Platforms runs a stand-in for one FaaS platform, with the functions hello and only-on-KIND. It is not the real thing.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"

	"tappet/internal/spec"
	"tappet/internal/testbed/fakefaas"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: platforms KIND ADDRESS")
	}
	platform := &fakefaas.Platform{Kind: spec.PlatformKind(os.Args[1])}
	if platform.Kind != spec.Knative {
		platform.Secret = "demo:not-a-secret"
	}
	for _, name := range []string{"hello", "demo/greeting", "only-on-" + os.Args[1]} {
		platform.Deploy(name, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, "{\"function\":%q,\"platform\":%q}\n", name, platform.Kind)
		}))
	}
	log.Fatal(http.ListenAndServe(os.Args[2], platform))
}
