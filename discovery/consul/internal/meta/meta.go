// Package meta writes a profile as the Meta of a Consul service, and reads it back.
package meta

import (
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"tappet/internal/spec"
)

// ServiceName is the Consul service under which a role registers.
func ServiceName(role spec.Role) string { return "tappet-" + string(role) }

// Of leaves out what the profile does not state.
func Of(profile spec.Profile) map[string]string {
	meta := map[string]string{
		"label":        profile.Label,
		"zone":         profile.Zone,
		"sets":         strings.Join(profile.Sets, ","),
		"distribution": profile.Distribution,
	}
	maps.DeleteFunc(meta, func(_, value string) bool { return value == "" })
	for key, number := range map[string]int64{
		"weight": int64(profile.Weight), "slots": int64(profile.Slots), "memory": profile.Memory,
	} {
		if number != 0 {
			meta[key] = strconv.FormatInt(number, 10)
		}
	}
	return meta
}

// Profile ignores keys that it does not know, which other tools and later versions may add.
func Profile(role spec.Role, meta map[string]string) (spec.Profile, error) {
	profile := spec.Profile{Label: meta["label"], Zone: meta["zone"]}
	if profile.Label == "" {
		return profile, errors.New("its Meta has no label")
	}
	if role != spec.RoleWorker {
		return profile, profile.Check()
	}
	profile.Distribution = meta["distribution"]
	if meta["sets"] != "" {
		for set := range strings.SplitSeq(meta["sets"], ",") {
			profile.Sets = append(profile.Sets, strings.TrimSpace(set))
		}
	}
	for _, err := range []error{
		ReadNumber(meta, "weight", &profile.Weight), ReadNumber(meta, "slots", &profile.Slots), ReadNumber(meta,
			"memory", &profile.Memory),
	} {
		if err != nil {
			return profile, err
		}
	}
	return profile, profile.Check()
}

// ReadNumber refuses 0, which would mean the default to us and "none" to whoever wrote it.
func ReadNumber[N int | int64](meta map[string]string, key string, into *N) error {
	if meta[key] == "" {
		return nil
	}
	number, err := strconv.ParseInt(meta[key], 10, 64)
	*into = N(number)
	if err != nil || number < 1 || int64(*into) != number {
		return fmt.Errorf("%s must be a whole number above 0, found %q", key, meta[key])
	}
	return nil
}
