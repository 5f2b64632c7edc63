package runner

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"specwatch/phases/evidence"
	"specwatch/resolver"
)

// resultFiles are those below a folder that match specwatch.verify.results, with their size and time.
type resultFiles map[string]stamp

type stamp struct {
	size  int64
	saved time.Time
}

func findResultFiles(root string, patterns []string) resultFiles {
	files := resultFiles{}
	for _, pattern := range patterns {
		// The config has checked the pattern, and a folder that cannot be read has no results.
		_ = doublestar.GlobWalk(os.DirFS(root), pattern, func(file string, entry fs.DirEntry) error {
			if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
				files[file] = stamp{info.Size(), info.ModTime()}
			}
			return nil
		}, doublestar.WithNoFollow())
	}
	return files
}

// readResultFiles reads those that have been written since an earlier look, and lists them.
func readResultFiles(collector *evidence.Collector, patterns []string, before resultFiles) (written []string) {
	for file, now := range findResultFiles(collector.Root, patterns) {
		if was := before[file]; was.size != now.size || !was.saved.Equal(now.saved) {
			written = append(written, file)
		}
	}
	slices.Sort(written)
	if len(written) == 0 && len(patterns) > 0 {
		collector.NoteUnread("the commands wrote no file that matches " + strings.Join(patterns, " or "))
	}
	for _, file := range written {
		name := filepath.Join(collector.Root, file)
		opened, err := os.Open(name)
		if err != nil {
			collector.NoteUnread(file + " could not be opened")
			continue
		}
		collector.ReadFile(file, opened)
		_ = opened.Close() // it was only read
		// A file of this name is there only for us, and would else litter the user's folder.
		if strings.HasPrefix(path.Base(file), resolver.ResultsName) {
			_ = os.Remove(name)
		}
	}
	return written
}
