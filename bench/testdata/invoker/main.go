// Invoker serves the function "f" behind one of two HTTP servers. Its arguments are the server ("own" or "net/http"),
// the worker's label, the address to listen on, and the function's address.
package main

import (
	"log"
	"net"
	"net/http"
	"os"

	"tappet/internal/protocol/wire"
	"tappet/invoker"
)

func main() {
	if len(os.Args) != 5 {
		log.Fatal("usage: invoker own|net/http LABEL LISTEN FUNCTION")
	}
	profile := invoker.Profile{Label: os.Args[2]}
	f := invoker.DefaultFunction()
	f.URL = "http://" + os.Args[4]
	catalog := invoker.DefaultCatalog()
	catalog.Functions["f"] = f
	inv := invoker.New(invoker.Options{Profile: profile})
	inv.Update(profile, catalog)

	listener, err := net.Listen("tcp", os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	switch os.Args[1] {
	case "own":
		log.Fatal(inv.NewServer(nil).Serve(listener))
	case "net/http":
		// These are the limits that the invoker's own server has.
		server := &http.Server{
			Handler:           inv,
			MaxHeaderBytes:    wire.MaxHeaderBytes,
			ReadHeaderTimeout: wire.HeaderTimeout,
			ReadTimeout:       wire.BodyTimeout,
			IdleTimeout:       wire.IdleTimeout,
		}
		server.Protocols = new(http.Protocols)
		server.Protocols.SetUnencryptedHTTP2(true)
		log.Fatal(server.Serve(listener))
	}
	log.Fatalf("there is no server named %q", os.Args[1])
}
