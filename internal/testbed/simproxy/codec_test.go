package simproxy

import (
	"testing"

	discoveryv3 "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

func TestABorrowedResponseIsTheOneThatWasSent(t *testing.T) {
	sent := &Response{TypeUrl: "kind", Nonce: "1", RemovedResources: []string{"a", "b"}}
	for _, size := range []int{1, 200, 1 << 16} {
		body := &anypb.Any{TypeUrl: "type", Value: make([]byte, size)}
		sent.Resources = append(sent.Resources, &discoveryv3.Resource{Name: "name", Version: "v", Resource: body})
	}
	data, err := newCodec().Marshal(sent)
	var received borrowed
	if err != nil || newCodec().Unmarshal(data, &received) != nil || !proto.Equal(sent, &received.Response) {
		t.Errorf("%v: %.300s", err, &received.Response)
	}
}
