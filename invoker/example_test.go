package invoker_test

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"

	"tappet/invoker"
)

// This serves one function, and offers it two calls as a proxy would.
func Example() {
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "hello from ", r.URL.Path)
	}))
	defer backend.Close()

	hello := invoker.DefaultFunction()
	hello.URL = backend.URL
	catalog := invoker.DefaultCatalog()
	catalog.Functions["hello"] = hello

	profile := invoker.Profile{Label: "edge-1"}
	inv := invoker.New(invoker.Options{Profile: profile})
	defer inv.Close()
	inv.Update(profile, catalog)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	server := inv.NewServer(nil)
	defer server.Close()
	go func() { _ = server.Serve(listener) }()

	for _, target := range []string{"hello/world", "missing"} {
		request, err := http.NewRequest(http.MethodGet, "http://"+listener.Addr().String()+invoker.FunctionPrefix+target, nil)
		if err != nil {
			log.Fatal(err)
		}
		request.Header.Set(invoker.OfferHeader, invoker.Offer{Worker: "edge-1", MaxConcurrent: 10}.String())
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			log.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		fmt.Printf("%d body=%q refused=%q\n", response.StatusCode, body, response.Header.Get(invoker.RefusedHeader))
	}
	// Output:
	// 200 body="hello from /world" refused=""
	// 503 body="" refused="no_function"
}
