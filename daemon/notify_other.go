//go:build !linux

package daemon

import "errors"

func notifyWithClick(_, _ string, _ func()) error { return errors.ErrUnsupported }
