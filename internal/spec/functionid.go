package spec

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"log/slog"
)

// FunctionID says which function an instance runs. Names are global, so a call needs only the name.
type FunctionID struct {
	// Project is the function's owner.
	Project string
	Name    string
	// Revision is a hash of all that an instance is made from. Definitions that can share instances have the same one.
	Revision string
}

// ID returns the identity of the function under a name.
func (f Function) ID(name string) FunctionID {
	return FunctionID{Project: f.Owner(), Name: name, Revision: shortHash(f.startedWith())}
}

func shortHash(value any) string {
	// These are our own plain types, which always encode.
	text, _ := json.Marshal(value)
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:6])
}

// LogValue writes the identity as PROJECT/NAME@REVISION.
func (id FunctionID) LogValue() slog.Value {
	return slog.StringValue(id.Project + "/" + id.Name + "@" + id.Revision)
}
