// Probe is a function that reports on the container that it runs in. Its argument, if any, makes it misbehave.
package main

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

func main() {
	server := &http.Server{Addr: ":" + os.Getenv("PORT"), Handler: routes()}
	switch append(os.Args, "")[1] {
	case "deaf":
		time.Sleep(time.Hour)
	case "quit":
		os.Exit(7)
	case "glutton":
		eat()
	case "impatient":
		server.IdleTimeout = time.Second
	}
	log.Fatal(server.ListenAndServe())
}

func eat() {
	var kept [][]byte
	for range 512 {
		chunk := make([]byte, 1<<20)
		_, _ = rand.Read(chunk)
		kept = append(kept, chunk)
	}
	log.Fatalf("nothing limited %d MiB", len(kept))
}

func routes() http.Handler {
	mux := http.NewServeMux()
	instance := rand.Text()
	began := time.Now()
	var running atomic.Int64
	var seen sync.Map
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		atOnce := running.Add(1)
		defer running.Add(-1)
		_, repeated := seen.Swap(r.Header.Get("X-Test-Call"), true)
		pause, _ := time.ParseDuration(r.FormValue("sleep"))
		time.Sleep(pause)
		dir, _ := os.Getwd()
		groups, _ := os.Getgroups()
		_ = json.NewEncoder(w).Encode(map[string]any{
			"Instance": instance, "AtOnce": atOnce, "Repeated": repeated, "Age": time.Since(began),
			"Args": os.Args, "Env": os.Environ(), "Dir": dir, "UID": os.Getuid(), "GID": os.Getgid(), "Groups": groups,
		})
	})
	mux.HandleFunc("/ready", func(w http.ResponseWriter, r *http.Request) {
		if after, _ := time.ParseDuration(r.FormValue("after")); time.Since(began) < after {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	for name, do := range actions {
		mux.HandleFunc("/"+name, func(w http.ResponseWriter, r *http.Request) {
			pause, _ := time.ParseDuration(r.FormValue("sleep"))
			time.Sleep(pause)
			result, err := do(r.FormValue("q"))
			if err != nil {
				http.Error(w, err.Error(), http.StatusConflict)
			}
			_, _ = io.WriteString(w, result)
		})
	}
	return mux
}

func read(path string) (string, error) {
	data, err := os.ReadFile(os.ExpandEnv(path))
	return string(data), err
}

var actions = map[string]func(string) (string, error){
	"read":  read,
	"write": func(path string) (string, error) { return "", os.WriteFile(path, []byte("written"), 0o644) },
	"print": func(path string) (string, error) {
		text, err := read(path)
		fmt.Println("printed:", text)
		return "", err
	},
	"links": func(path string) (string, error) {
		var info syscall.Stat_t
		err := syscall.Stat(path, &info)
		return fmt.Sprint(info.Nlink), err
	},
	"eat": func(string) (string, error) {
		eat()
		return "", nil
	},
	"work": func(rounds string) (string, error) {
		n, _ := strconv.Atoi(rounds)
		var sum [sha256.Size]byte
		for range n {
			sum = sha256.Sum256(sum[:])
		}
		return fmt.Sprintf("%x", sum), nil
	},
	"spawn": func(count string) (string, error) {
		n, _ := strconv.Atoi(count)
		for range n {
			child := exec.Command("/proc/self/exe", "deaf")
			if err := child.Start(); err != nil {
				return "", err
			}
		}
		return "", nil
	},
	"fetch": func(url string) (string, error) {
		dial := func(ctx context.Context, _, address string) (net.Conn, error) {
			return (&net.Dialer{Timeout: 20 * time.Second}).DialContext(ctx, "tcp4", address)
		}
		response, err := (&http.Client{Transport: &http.Transport{DialContext: dial}}).Get(url)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	},
}
