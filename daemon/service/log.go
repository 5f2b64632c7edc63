package service

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"specwatch/daemon/state"
)

// The service keeps its own log, so that reading it is the same on every system.
const mostLog = 4 << 20

func logFile(u state.User) string { return filepath.Join(u.State, "service.log") }

// Log appends to the service's log, and starts a new one past 4 MiB, keeping the one before.
type Log struct{ User state.User }

func (l Log) Write(entry []byte) (int, error) {
	file := logFile(l.User)
	if info, err := os.Stat(file); err == nil && info.Size() > mostLog {
		_ = os.Rename(file, file+".1") // or else it grows until this works
	} else if err != nil {
		_ = os.MkdirAll(l.User.State, 0o700) // opening the file reports it
	}
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	n, err := f.Write(entry)
	return n, errors.Join(err, f.Close())
}

func removeLogs(u state.User) error {
	return errors.Join(os.RemoveAll(logFile(u)), os.RemoveAll(logFile(u)+".1"))
}

// Logs writes the newest entries to out, one at a time, and with follow goes on until ctx ends.
func (s *Service) Logs(ctx context.Context, out io.Writer, newest int, follow bool) error {
	for read := 0; ; newest = 0 {
		data, err := os.ReadFile(logFile(s.Owner))
		if errors.Is(err, os.ErrNotExist) && !follow {
			return refusal("the service has not logged anything yet", "See specwatch service status.")
		} else if err != nil && !follow {
			return err
		}
		if data = data[:bytes.LastIndexByte(data, '\n')+1]; len(data) < read {
			read = 0
		}
		entries := bytes.SplitAfter(data[read:], []byte("\n"))
		if entries = entries[:len(entries)-1]; newest > 0 {
			entries = entries[max(0, len(entries)-newest):]
		}
		for _, entry := range entries {
			_, _ = out.Write(entry) // an entry that a crash cut short is passed over
		}
		if read = len(data); !follow {
			return nil
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(500 * time.Millisecond):
		}
	}
}
