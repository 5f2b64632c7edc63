package state

import (
	"fmt"
	"io"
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

// LogTail reads the end of a log. It gives nil for one that has been removed.
func (p Paths) LogTail(path string, size int64) []byte {
	log, err := os.Open(filepath.Join(p.StateDir(), LogsDir, filepath.Base(path)))
	if err != nil {
		return nil
	}
	defer log.Close()
	_, _ = log.Seek(-size, io.SeekEnd) // a shorter one is read from its start
	tail, _ := io.ReadAll(io.LimitReader(log, size))
	return tail
}
