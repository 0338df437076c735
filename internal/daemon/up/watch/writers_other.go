//go:build !linux

package watch

// openForWriting cannot be known here, so only the quiet period protects the reader.
func openForWriting(string) bool { return false }
