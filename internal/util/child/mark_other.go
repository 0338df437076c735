//go:build !linux

package child

func (mark) setLimit(int) {}
