package chaos

import (
	"net"
	"net/rpc"

	"tappet/e2e/chaos/history"
	"tappet/internal/testbed"
)

// Every worker's host has the witness at this address, so the host says where a call ran, and not Tappet.
const (
	witnessIP      = "198.51.100.7"
	witnessAddress = witnessIP + ":7000"
)

// Witness records the runs of one instance.
type Witness struct {
	record *record
	worker string
	born   history.Time
}

// Start is called by a function before it does anything else.
func (w Witness) Start(call int, run *int) error {
	w.record.write(func() {
		*run = len(w.record.Runs)
		w.record.Runs = append(w.record.Runs, history.Run{Call: call, Worker: w.worker, At: w.record.now(), Born: w.born})
	})
	return nil
}

// End is called by a function that had work to do, before it answers.
func (w Witness) End(run int, _ *struct{}) error {
	w.record.write(func() { w.record.Runs[run].End = w.record.now() })
	return nil
}

func (s *system) listen(host, address string) net.Listener {
	listener, err := s.hosts[host].Listen(address)
	testbed.Must(s.t, err)
	s.t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// startWitness takes each connection for an instance that has just started.
func (s *system) startWitness(network *testbed.Network, worker string) {
	network.AddLocalAddress(s.hosts[worker], witnessIP)
	s.startPlatform(worker)
	listener := s.listen(worker, witnessAddress)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			server := rpc.NewServer()
			if err := server.Register(Witness{s.record, worker, s.record.now()}); err != nil {
				panic(err)
			}
			go server.ServeConn(conn)
		}
	}()
}
