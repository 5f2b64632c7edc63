package evidence

import "slices"

// In the user's folder, a file that changes while the commands run is either their output or someone's
// edit. Only their output changes every time, so the commands run again until that has been seen.

// Touch is a file that was saved, added or removed during a run.
type Touch struct {
	Path string
	// HasChanged is false where it was saved with the same content.
	HasChanged, IsNew, IsTracked bool
}

// Writes are what a project's commands have been seen to touch, run after run.
type Writes struct {
	// Streaks counts the latest runs in a row in which each file was touched.
	Streaks map[string]int `json:"streaks,omitempty"`
	// NewFileStreak does the same for new files, whatever their names.
	NewFileStreak int `json:"newFiles,omitempty"`
	// Output are the files that are taken for the commands' own.
	Output []string `json:"output,omitempty"`
}

// Note takes in a run. It reports whether all that changed was the commands' output, so that the result holds.
func (w *Writes) Note(touches []Touch) (holds bool) {
	// A person is less likely to save a file in three runs in a row than a tool is to write one that git tracks.
	const forUntracked, forTracked = 2, 3
	next := Writes{Streaks: map[string]int{}}
	if slices.ContainsFunc(touches, func(t Touch) bool { return t.IsNew }) {
		next.NewFileStreak = w.NewFileStreak + 1
	}
	holds = true
	for _, touch := range touches {
		streak := w.Streaks[touch.Path] + 1
		next.Streaks[touch.Path] = min(streak, forTracked)
		if streak >= forTracked || streak >= forUntracked && !touch.IsTracked || touch.IsNew && next.NewFileStreak >= forUntracked {
			next.Output = append(next.Output, touch.Path)
		} else if touch.HasChanged {
			holds = false
		}
	}
	slices.Sort(next.Output)
	*w = next
	return holds
}
