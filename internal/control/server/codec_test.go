package server

import (
	"bytes"
	"testing"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

func TestAResponseArrivesAsItWasSent(t *testing.T) {
	sent := &discoveryv3.DeltaDiscoveryResponse{TypeUrl: "kind", Nonce: "1", RemovedResources: []string{"old"}}
	for _, size := range []int{1, 127, 128, 1 << 20} {
		sent.Resources = append(sent.Resources, &discoveryv3.Resource{
			Name: "name", Version: "v", Resource: &anypb.Any{TypeUrl: "type", Value: bytes.Repeat([]byte{7}, size)},
		})
	}
	roundTrip := func() mem.BufferSlice {
		t.Helper()
		data, err := codec{}.Marshal(sent)
		received := &discoveryv3.DeltaDiscoveryResponse{}
		if err != nil || proto.Unmarshal(data.Materialize(), received) != nil || !proto.Equal(sent, received) {
			t.Errorf("%v: %.300s", err, received)
		}
		return data
	}
	pieces := roundTrip()
	if &pieces[len(pieces)-1].ReadOnlyData()[0] != &sent.Resources[3].Resource.Value[0] {
		t.Error("a body was copied")
	}
	sent.Resources[0].Resource.Value = nil
	roundTrip()
	sent.SystemVersionInfo = "a field that the fast path does not know"
	sent.Resources[0].Aliases = []string{"another"}
	roundTrip()
}
