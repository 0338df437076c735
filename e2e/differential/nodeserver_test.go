package differential

import (
	"bytes"
	"encoding/json"
	"net"
	"net/http"
	"os/exec"
	"testing"

	"tappet/internal/testbed"
)

// nodeServer runs testdata/server.js.
type nodeServer struct {
	t                *testing.T
	serving, control string
	transport        *http.Transport
}

func newNodeServer(t *testing.T) *nodeServer {
	s := &nodeServer{t, testbed.FreeAddress(t), testbed.FreeAddress(t), &http.Transport{MaxIdleConnsPerHost: batchSize}}
	_, port, _ := net.SplitHostPort(s.serving)
	_, controlPort, _ := net.SplitHostPort(s.control)
	cmd := exec.Command(testbed.Need(t, "node"), "testdata/server.js", port, controlPort, fixedDate, earlyLink)
	testbed.Start(t, cmd).AwaitLine(0, "ready")
	return s
}

func (s *nodeServer) name() string                   { return "node" }
func (s *nodeServer) address() string                { return s.serving }
func (s *nodeServer) speaks(p protocol) bool         { return p != h2 }
func (s *nodeServer) expect(id string, reply script) { s.ask("PUT", id, reply, new(any)) }

func (s *nodeServer) saw(id string) view {
	var request *struct {
		Method, Target  octets
		Header, Trailer []field
		Body            []byte
		Complete        bool
	}
	s.ask("GET", id, nil, &request)
	if request == nil {
		return nil
	}
	saw := view{"method": {string(request.Method)}, "target": {string(request.Target)}}
	for section, all := range map[string][]field{"header": request.Header, "trailer": request.Trailer} {
		for _, f := range all {
			saw.addField(section, string(f.Name), string(f.Value))
		}
	}
	saw.addBody(request.Body)
	if !request.Complete {
		saw.add("error", "the request was cut off")
	}
	return saw
}

func (s *nodeServer) ask(method, id string, in, out any) {
	body, _ := json.Marshal(in)
	request, _ := http.NewRequest(method, "http://"+s.control+"/"+id, bytes.NewReader(body))
	response, err := s.transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		err = json.NewDecoder(response.Body).Decode(out)
	}
	if err != nil {
		s.t.Errorf("asking Node about call %s: %v", id, err)
	}
}
