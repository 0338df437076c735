package release

import (
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"tappet/internal/spec"
	"tappet/internal/spec/features"
)

// functionSummary is what follows from a release's functions alone. Releases with equal functions share one.
type functionSummary struct {
	hash string
	// pins is sorted. The empty pin is for the functions that have none.
	pins                []string
	features            []string
	allocated, hasSteps bool
	// manifests, rolling and movingImages are sorted. The last two are names of functions.
	manifests, rolling, movingImages []string
	// encoded is in order of name.
	encoded func() []encodedFunction
}

// encodedFunction is one member of the functions' JSON object, with its key.
type encodedFunction struct {
	pin  string
	text []byte
}

func summarize(functions map[string]spec.Function) functionSummary {
	pins := map[string]bool{}
	var rolling, movingImages []string
	for name, f := range functions {
		pins[f.Tag] = true
		if f.Rolling != nil {
			rolling = append(rolling, name)
		}
		if f.HasMovingImage() {
			movingImages = append(movingImages, name)
		}
	}
	slices.Sort(rolling)
	slices.Sort(movingImages)
	return functionSummary{
		manifests: spec.Manifests(functions), rolling: rolling, movingImages: movingImages,
		hash: Hash(functions), pins: slices.Sorted(maps.Keys(pins)), features: features.Needed(functions),
		allocated: spec.Allocated(functions), hasSteps: len(spec.Steps(functions)) > 0,
		encoded: sync.OnceValue(func() []encodedFunction { return encodeEach(functions) }),
	}
}

// Manifests lists the code that the release ships.
func (r *Prepared) Manifests() []string { return r.parts.functions.manifests }

// Rolling names the functions whose rollouts are under way.
func (r *Prepared) Rolling() []string { return r.parts.functions.rolling }

// MovingImages names the functions whose images' tags have not been resolved.
func (r *Prepared) MovingImages() []string { return r.parts.functions.movingImages }

// HasFunctionsOf reports whether the two releases have equal functions.
func (r *Prepared) HasFunctionsOf(other *Prepared) bool {
	return r.parts.functions.hash == other.parts.functions.hash
}

func encodeEach(functions map[string]spec.Function) (encoded []encodedFunction) {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		// These are our own plain types, which always encode.
		object, _ := json.Marshal(map[string]spec.Function{name: functions[name]})
		encoded = append(encoded, encodedFunction{functions[name].Tag, object[1 : len(object)-1]})
	}
	return encoded
}

// hashPinnedTo is the Hash of what pinnedTo returns, but copies and encodes no function.
func (s functionSummary) hashPinnedTo(pins []string) string {
	hash := sha256.New()
	hash.Write([]byte("[{"))
	comma := []byte(",")
	var separator []byte
	for _, f := range s.encoded() {
		if has(pins, f.pin) {
			hash.Write(separator)
			hash.Write(f.text)
			separator = comma
		}
	}
	hash.Write([]byte("}]\n"))
	return shortSum(hash)
}

func pinnedTo(pins []string, functions map[string]spec.Function) map[string]spec.Function {
	pinned := map[string]spec.Function{}
	if len(pins) == 0 {
		return pinned
	}
	for name, f := range functions {
		if has(pins, f.Tag) {
			pinned[name] = f
		}
	}
	return pinned
}
