//go:build !windows

package service

// allowLogOn has nothing to do, since only Windows asks for such a right.
func allowLogOn(string) error { return nil }
