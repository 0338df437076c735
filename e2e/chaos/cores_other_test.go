//go:build !linux

package chaos

func keepToCore(int) error { return nil }
