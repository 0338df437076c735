package chaos

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"

	"tappet/e2e/chaos/history"
	"tappet/internal/testbed"
)

const tick = 10 * time.Millisecond

// watchMachine records the time that the machine, and not Tappet, takes from calls.
func (s *system) watchMachine() {
	const mostCores = 4
	loadavg, err := os.Open("/proc/loadavg")
	testbed.Must(s.t, err)
	var watchers sync.WaitGroup
	s.t.Cleanup(func() {
		watchers.Wait()
		_ = loadavg.Close()
	})
	watchers.Go(func() { s.watchRunQueue(loadavg) })
	for core := range min(runtime.NumCPU(), mostCores) {
		watchers.Go(func() { s.watchForHiccups(core) })
	}
}

// watchForHiccups does nothing but wake up on time, on one core.
// While it cannot, Tappet's threads may not be running either, and neither may the callers and the witnesses.
func (s *system) watchForHiccups(core int) {
	// The thread ends with the goroutine, and so is never used for anything else.
	runtime.LockOSThread()
	if err := keepToCore(core); err != nil {
		s.t.Error(err)
	}
	for s.t.Context().Err() == nil {
		due := s.record.now() + tick
		time.Sleep(tick)
		// Callers and witnesses take their readings under this lock too.
		s.record.write(func() {
			if now := s.record.now(); now-due > tick {
				s.record.Hiccups = append(s.record.Hiccups, history.Span{From: due, To: now})
			}
		})
	}
}

// watchRunQueue records the part of each tick that a thread with work to do spends waiting for a core.
// Hiccups do not show that, since the kernel serves a thread that mostly sleeps first.
func (s *system) watchRunQueue(loadavg *os.File) {
	cores := runtime.NumCPU()
	text := make([]byte, 64)
	for s.t.Context().Err() == nil {
		from := s.record.now()
		time.Sleep(tick)
		// The file is shorter than the buffer, so every read reports its end.
		length, _ := loadavg.ReadAt(text, 0)
		var average string
		var runnable int
		if _, err := fmt.Sscanf(string(text[:length]), "%s %s %s %d/", &average, &average, &average, &runnable); err != nil {
			s.t.Errorf("read %s: %v", loadavg.Name(), err)
		}
		if others := runnable - 1; others > cores {
			waited := (s.record.now() - from) * history.Time(others-cores) / history.Time(others)
			s.record.write(func() {
				s.record.Contention = append(s.record.Contention, history.Span{From: from, To: from + waited})
			})
		}
	}
}

// awaitCPUTime returns when so much time has passed on the checker's clock for work.
func (s *system) awaitCPUTime(length time.Duration) {
	judged := history.Span{From: s.record.now(), To: s.record.now()}
	s.await("the machine to run", func() bool {
		// A hiccup is recorded only once it is over, and copying a long record makes one. So the last look's time is judged.
		now := s.record.now()
		enough := s.record.take().CPUTime(judged) > length
		judged.To = now
		return enough
	})
}
