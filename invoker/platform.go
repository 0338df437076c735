package invoker

import (
	"reflect"
	"strings"

	"tappet/internal/protocol/wire"
	"tappet/internal/spec"
	"tappet/invoker/internal/runtime/platform"
)

// frontFor keeps the previous view's front if the platform is the same.
// It returns nil for a worker that runs functions itself.
func (inv *Invoker) frontFor(p *spec.Platform, previous *view) *platform.Front {
	if previous != nil && previous.front != nil {
		if reflect.DeepEqual(previous.front.Platform, p) {
			return previous.front
		}
		previous.front.Close()
	}
	if p == nil {
		return nil
	}
	return platform.New(p, inv.dir)
}

// own returns the functions that this worker has. To the pool, a platform's are all one server that somebody else runs.
func (v *view) own() map[string]spec.Function {
	own := map[string]spec.Function{}
	for name, f := range v.catalog.Functions {
		if definition, has := v.asOwn(f); has {
			own[name] = definition
		}
	}
	return own
}

func (v *view) asOwn(f spec.Function) (definition spec.Function, has bool) {
	if v.front != nil {
		return f.ServedAt(v.front.URL), f.OnPlatforms
	}
	return f, f.Native()
}

// cpuPercent is the load that capacity_used is held to.
func (inv *Invoker) cpuPercent() float64 {
	if front := inv.view.Load().front; front != nil && front.Load != spec.LocalLoad {
		return front.Percent()
	}
	return inv.meter.Percent()
}

// findOnPlatform settles what the platform calls the function, or says why the call must go elsewhere.
func (c *call) findOnPlatform(name string, definition *spec.Function) (wire.Reason, string) {
	front := c.view.front
	c.remoteName = definition.NameOn(name, c.view.profile)
	if c.function == spec.AnyFunction {
		c.remoteName = front.WildcardName(name)
	}
	switch trouble := front.Trouble(); {
	case trouble != "":
		return wire.Unreachable, trouble
	case front.WouldReject():
		return wire.BadCredentials, platform.ErrRejected.Error()
	case c.remoteName == "" || !front.Has(c.r.Context(), c.remoteName):
		return wire.NoFunction, "the platform has no such function"
	}
	return "", ""
}

func foldedNames(functions map[string]spec.Function) map[string]string {
	names := make(map[string]string, len(functions))
	for name := range functions {
		names[strings.ToLower(name)] = name
	}
	return names
}
