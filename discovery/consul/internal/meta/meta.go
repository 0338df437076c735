// Package meta writes a profile as the Meta of a Consul service, and reads it back.
//
// The simple fields have a key each, which people can write by hand and every version of Tappet reads.
// All other fields, including any that are added later, travel together as one packed JSON document.
package meta

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"strconv"
	"strings"

	"tappet/internal/spec"
)

// ServiceName is the Consul service under which a role registers.
func ServiceName(role spec.Role) string { return "tappet-" + string(role) }

// Of returns the Meta for a profile. It has no key for what the profile does not state, and holds no secret.
// If the profile is too large for Consul, the error is ErrTooLarge.
func Of(profile spec.Profile) (map[string]string, error) {
	rest := withoutSecrets(profile)
	meta := map[string]string{
		"label":        take(&rest.Label),
		"zone":         take(&rest.Zone),
		"distribution": take(&rest.Distribution),
	}
	if sets := strings.Join(rest.Sets, ","); len(sets) <= maxValue {
		meta["sets"] = sets
		rest.Sets = nil
	}
	maps.DeleteFunc(meta, func(_, value string) bool { return value == "" })
	for key, number := range map[string]int64{
		"weight":   int64(take(&rest.Weight)),
		"slots":    int64(take(&rest.Slots)),
		"memory":   take(&rest.Memory),
		"protocol": int64(take(&rest.Protocol)),
	} {
		if number != 0 {
			meta[key] = strconv.FormatInt(number, 10)
		}
	}
	if cpu := take(&rest.CPU); cpu != 0 {
		meta["cpu"] = strconv.FormatFloat(cpu, 'f', -1, 64)
	}
	if err := pack(rest, meta); err != nil {
		return nil, err
	}
	return meta, nil
}

// take returns a field's value, and clears the field.
func take[T any](field *T) (value T) {
	value, *field = *field, value
	return value
}

// withoutSecrets drops the query of the load URL, which may hold a token and which only the invoker uses.
// A platform's credentials stay, since they only say where the secret is.
func withoutSecrets(profile spec.Profile) spec.Profile {
	if profile.Platform != nil {
		platform := *profile.Platform
		platform.Load, _, _ = strings.Cut(platform.Load, "?")
		profile.Platform = &platform
	}
	return profile
}

// Profile reads and checks a registration's Meta. It ignores keys and packed fields that it does not know,
// which other tools and later versions may add.
func Profile(role spec.Role, meta map[string]string) (spec.Profile, error) {
	profile := spec.Profile{Label: meta["label"], Zone: meta["zone"]}
	if profile.Label == "" {
		return profile, errors.New("its Meta has no label")
	}
	if role != spec.RoleWorker {
		err := ReadNumber(meta, "protocol", &profile.Protocol)
		return profile, cmp.Or(err, profile.Check())
	}
	profile, err := workerProfile(meta)
	if err != nil {
		return profile, err
	}
	// Otherwise whoever can register could make proxies send their credentials to a URL of their choice.
	if profile.Direct() {
		return profile, errors.New("its Meta says that it is direct, which only a release can say")
	}
	return profile, profile.Check()
}

func workerProfile(meta map[string]string) (spec.Profile, error) {
	profile, err := unpack(meta)
	if err != nil {
		return profile, fmt.Errorf("its Meta keys %s* cannot be read: %w", packedPrefix, err)
	}
	profile.Label = meta["label"]
	profile.Zone = meta["zone"]
	profile.Distribution = meta["distribution"]
	if meta["sets"] != "" {
		profile.Sets = nil
		for set := range strings.SplitSeq(meta["sets"], ",") {
			profile.Sets = append(profile.Sets, strings.TrimSpace(set))
		}
	}
	err = cmp.Or(
		ReadNumber(meta, "weight", &profile.Weight),
		ReadNumber(meta, "slots", &profile.Slots),
		ReadNumber(meta, "memory", &profile.Memory),
		ReadNumber(meta, "protocol", &profile.Protocol),
		readCPU(meta["cpu"], &profile.CPU),
	)
	return profile, err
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

func readCPU(text string, into *float64) error {
	if text == "" {
		return nil
	}
	cores, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(cores) || cores <= 0 {
		return fmt.Errorf("cpu must be a number above 0, found %q", text)
	}
	*into = cores
	return nil
}
