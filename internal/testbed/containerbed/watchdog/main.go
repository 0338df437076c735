// Watchdog stands in for openfaas/of-watchdog in its HTTP mode. Each comment names the file that it follows there.
package main

import (
	"cmp"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
)

func main() {
	// config/config.go: each setting has these names, and the later one wins.
	command := strings.Split(cmp.Or(os.Getenv("function_process"), os.Getenv("fprocess")), " ")
	upstream, err := url.Parse(cmp.Or(os.Getenv("http_upstream_url"), os.Getenv("upstream_url")))
	if err != nil {
		log.Fatal(err)
	}
	// executor/http_runner.go: the child inherits the whole environment, and nothing waits for it to listen.
	child := exec.Command(command[0], command[1:]...)
	child.Stderr = os.Stderr
	go func() { log.Fatal("the child has ended: ", child.Run()) }()
	// config/config.go: the port is read in lower case only. The real one listens on every address.
	address := "127.0.0.1:" + cmp.Or(os.Getenv("port"), "8080")
	log.Fatal(http.ListenAndServe(address, httputil.NewSingleHostReverseProxy(upstream)))
}
