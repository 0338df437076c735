package roster

import (
	"slices"

	"tappet/discovery"
	"tappet/internal/spec"
	"tappet/internal/store"
)

// KeyOfForgotten returns the key of the member that a mark hides.
func KeyOfForgotten(f store.Forgotten) Key { return Key{Name{f.Role, f.Label}, f.Address} }

// Forget drops what is remembered of these members, unless they have a link.
func (r *Roster) Forget(keys []Key) { r.forgotten = append(r.forgotten, keys...) }

// ForgetMarked is Forget for those that were forgotten through any control plane.
func (r *Roster) ForgetMarked(marks store.Marks) {
	for _, f := range marks.Forgotten {
		r.forgotten = append(r.forgotten, KeyOfForgotten(f))
	}
}

// withoutForgotten keeps a member that is alive after all. Health in a stale topology proves nothing: Consul's last
// member is held as healthy for a while after it has died.
func (v View) withoutForgotten(role spec.Role, members []discovery.Member, in Inputs) []discovery.Member {
	return slices.DeleteFunc(members, func(m discovery.Member) bool {
		key := KeyOf(role, m)
		alive := v.Members[key].Linked || in.SourceKnowsHealth && m.Healthy && !in.Discovered.Stale
		return !alive && slices.ContainsFunc(in.Marks.Forgotten, func(f store.Forgotten) bool {
			return KeyOfForgotten(f) == key
		})
	})
}
