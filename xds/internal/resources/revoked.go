package resources

import (
	rbacv3 "github.com/envoyproxy/go-control-plane/envoy/config/rbac/v3"
	httprbacv3 "github.com/envoyproxy/go-control-plane/envoy/extensions/filters/http/rbac/v3"
	matcherv3 "github.com/envoyproxy/go-control-plane/envoy/type/matcher/v3"
	"google.golang.org/protobuf/types/known/anypb"

	"tappet/internal/spec"
)

const revokedFilter = "revoked"

// refuseGateways goes by the URI in a certificate, where the zone may follow the label.
// It holds for each request, and so on connections that are open too.
func refuseGateways(labels []string) *anypb.Any {
	policy := &rbacv3.Policy{Permissions: []*rbacv3.Permission{{Rule: &rbacv3.Permission_Any{Any: true}}}}
	for _, label := range labels {
		uri := spec.Identity{Role: spec.RoleGateway, Label: label}.String()
		inZone := startingWith(uri + "&")
		for _, name := range []*matcherv3.StringMatcher{exactly(uri), inZone} {
			policy.Principals = append(policy.Principals, &rbacv3.Principal{
				Identifier: &rbacv3.Principal_Authenticated_{Authenticated: &rbacv3.Principal_Authenticated{PrincipalName: name}},
			})
		}
	}
	rules := &rbacv3.RBAC{Action: rbacv3.RBAC_DENY, Policies: map[string]*rbacv3.Policy{revokedFilter: policy}}
	return enabled(&httprbacv3.RBACPerRoute{Rbac: &httprbacv3.RBAC{Rules: rules}})
}
