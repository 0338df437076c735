package project

import (
	"slices"

	"tappet/internal/source"
	"tappet/internal/spec"
)

// Schemas returns the JSON Schemas of tappet.yaml and tests.yaml, by the file's name without its extension.
// Their descriptions are Markdown.
func Schemas() map[string]source.Schema {
	return map[string]source.Schema{
		"tappet": configOptions.schema().With("title", "Tappet project"),
		"tests":  testsOptions.schema().With("title", "Tappet tests"),
	}
}

// Tables returns the keys for each reference table in the docs, by the name that the docs give the table.
func Tables() map[string][]source.KeyInfo {
	listedApart := slices.Concat(spec.RuntimeKeys, spec.ContainerKeys).Names()
	others := slices.DeleteFunc(functionOptions.info(), func(key source.KeyInfo) bool {
		return slices.Contains(listedApart, key.Name)
	})
	return map[string][]source.KeyInfo{
		"settings":   configOptions.info(),
		"worker":     workerOptions.info(),
		"platform":   platformOptions.info(),
		"runtime":    spec.RuntimeKeys.Info(),
		"function":   others,
		"container":  spec.ContainerKeys.Info(),
		"slo":        spec.SLOKeys.Info(),
		"rollout":    spec.RolloutKeys.Info(),
		"step":       spec.RolloutStepKeys.Info(),
		"scheduling": spec.SchedulingKeys.Info(),
		"scaling":    spec.ScalingKeys.Info(),
		"tenant":     spec.TenantKeys.Info(),
		"project":    spec.GrantKeys.Info(),
		"async":      spec.AsyncKeys.Info(),
		"trigger":    triggerOptions.info(),
		"mqtt":       mqttOptions.info(),
		"nats":       natsOptions.info()[:3],
		"gateway":    gatewayOptions.info(),
		"route":      routeOptions.info(),
		"api-key":    keyOptions.info(),
		"cors":       spec.CORSKeys.Info(),
		"jwt":        jwtOptions.info(),
		"rate-limit": rateLimitOptions.info(),
		"case":       caseOptions.info(),
	}
}
