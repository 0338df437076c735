package resources

import (
	"time"

	clusterv3 "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	"google.golang.org/protobuf/types/known/durationpb"
)

// ejectUnreachable counts only failed connections, never a refusal or a function's own status.
// One is not enough, since a function that dies in the middle of a reply also breaks a connection.
func ejectUnreachable() *clusterv3.OutlierDetection {
	off := uint32Of(0)
	return &clusterv3.OutlierDetection{
		SplitExternalLocalOriginErrors:  true,
		ConsecutiveLocalOriginFailure:   uint32Of(3),
		EnforcingConsecutive_5Xx:        off,
		EnforcingSuccessRate:            off,
		EnforcingLocalOriginSuccessRate: off,
		MaxEjectionPercent:              uint32Of(100),
		Interval:                        durationpb.New(500 * time.Millisecond),
		BaseEjectionTime:                durationpb.New(time.Second),
		MaxEjectionTime:                 durationpb.New(5 * time.Second),
	}
}
