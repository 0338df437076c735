// Command server is a function that serves grpc-go's interoperability service on $PORT.
package main

import (
	"log"
	"net"
	"os"

	"tappet/internal/testbed/grpcbed"
)

func main() {
	listener, err := net.Listen("tcp", net.JoinHostPort(os.Args[1], os.Getenv("PORT")))
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(grpcbed.NewServer().Serve(listener))
}
