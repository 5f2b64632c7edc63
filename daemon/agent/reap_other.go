//go:build !linux

package agent

import "specwatch/phases"

// Reap has nothing to add here: other processes' environments cannot be read,
// so a run ends with its process group or job.
func Reap(phases.RunID) {}
