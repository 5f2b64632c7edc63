// Package spec reads the Markdown of the workflow: main specs, deltas, task
// lists and verify reports. It keeps source offsets, so that callers can
// splice a document without rendering it again, and it does no I/O.
package spec
