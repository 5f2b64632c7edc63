//go:build !linux

package disk

import "os"

func confine(root *os.Root) (closableFs, error) { return rootFs{root}, nil }
