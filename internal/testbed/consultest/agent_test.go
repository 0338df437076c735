package consultest

import (
	"runtime"
	"testing"
	"time"
)

func TestAgentOutlivesTheThreadThatAskedForIt(t *testing.T) {
	agent := Start(t)
	// The first thread may be the main one, which never ends.
	for range 2 {
		agent.Kill()
		launched := make(chan error)
		go func() {
			runtime.LockOSThread()
			launched <- agent.launch()
		}()
		agent.must(<-launched)
		select {
		case <-agent.exited:
			t.Fatal("the agent died with the thread")
		case <-time.After(200 * time.Millisecond):
		}
	}
}
