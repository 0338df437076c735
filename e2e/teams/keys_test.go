package teams

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"tappet/internal/testbed"
)

func TestARevokedKeyStaysOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, testbed.NewCluster(t))
	keys := map[string]struct{ Key, Digest string }{}
	for _, name := range []string{"one", "two", "new"} {
		key := keys[name]
		created := testbed.Run(t, testbed.Command(t, "key", "create", name, "--json")).Must(t)
		testbed.Must(t, json.Unmarshal([]byte(created), &key))
		keys[name] = key
	}
	f := "f: " + function(t, "")
	with := func(pairs ...string) files {
		text := ""
		for i := 0; i < len(pairs); i += 2 {
			text += fmt.Sprintf("%s: {digest: %q}, ", pairs[i], keys[pairs[i+1]].Digest)
		}
		return mainProject(f, "gateway: {keys: {"+text+"}}")
	}
	mustAdmit := func(want ...bool) {
		t.Helper()
		for i, name := range []string{"nobody", "one", "two", "new"} {
			reply := s.gateway.Do(call{Target: "f", Header: http.Header{"X-Api-Key": {keys[name].Key}}})
			if reply.OK() != want[i] || !reply.OK() && reply.Status != http.StatusUnauthorized {
				t.Fatalf("with the key of %s: %s", name, reply)
			}
		}
	}
	s.admin.apply(with("one", "one", "two", "two")).Must(t)
	mustAdmit(false, true, true, false)

	t.Log("a rollback brings back neither a key that was removed, nor one that was replaced")
	s.admin.apply(with("two", "new")).Must(t)
	testbed.MustHave(t, s.admin.run("rollback").Stderr, `the key "one" has been removed since`)
	mustAdmit(false, false, false, true)

	t.Log("turning authentication off is said, and a rollback undoes it")
	off := s.admin.apply(mainProject(f, ""))
	off.Must(t)
	testbed.MustHave(t, off.Stderr, "turns off the gateway's authentication")
	mustAdmit(true, true, true, true)
	s.admin.must("rollback", "1")
	mustAdmit(false, false, false, true)

	t.Log("revoking the last key leaves the gateway closed, whatever is applied")
	s.admin.must("key", "revoke", "two")
	mustAdmit(false, false, false, false)
	testbed.MustHave(t, s.admin.apply(with("renamed", "new", "one", "one")).Stderr, `the key "renamed" has been revoked`)
	mustAdmit(false, true, false, false)
	s.admin.must("rollback", "2")
	mustAdmit(false, false, false, false)
	s.admin.run("key", "revoke", "tow").MustFail(t, 1, `did you mean "two"`)

	t.Log("a key that has been removed can still be revoked")
	s.admin.apply(mainProject(f, "")).Must(t)
	s.admin.must("key", "revoke", "one")
	s.admin.apply(with("one", "one")).Must(t)
	mustAdmit(false, false, false, false)

	t.Log("only applying needs the keys themselves")
	unread := mainProject(f, "gateway: {keys: {two: {file: absent.key}, three: {env: ABSENT_KEY}}}").Dir(t)
	for _, args := range [][]string{{"check"}, {"explain"}, {"xds", "dump"}, {"diff", unread}} {
		testbed.Run(t, testbed.Command(t, append(args, unread)...)).Must(t)
	}
	s.admin.run("apply", unread).MustFail(t, 1, "absent.key does not exist")
}
