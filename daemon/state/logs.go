package state

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// LogsDir is the folder of the local state that has the output of runs and hooks.
const LogsDir = "logs"

const maxLogs = 100

// NewLogPath names the log of something that starts now. The names sort by time.
func (p Paths) NewLogPath(name openspec.Name, label string) string {
	started := time.Now().UTC().Format("20060102-150405.000")
	change := spec.Slug(diag.Shorten(string(name), 40))
	file := fmt.Sprintf("%s-%s-%s.log", started, change, spec.Slug(diag.Shorten(label, 20)))
	return filepath.Join(p.StateDir(), LogsDir, file)
}

// CreateLog makes a log, and removes the oldest beyond the limit.
func CreateLog(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	logs, _ := os.ReadDir(dir) // then none is removed
	for _, old := range logs[:max(0, len(logs)-maxLogs+1)] {
		_ = os.Remove(filepath.Join(dir, old.Name()))
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// OpenLog opens a log by its path or its name, and no other file.
func (p Paths) OpenLog(path string) (*os.File, error) {
	return os.OpenInRoot(filepath.Join(p.StateDir(), LogsDir), filepath.Base(path))
}
