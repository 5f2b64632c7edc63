package phases

import (
	"maps"
	"slices"
	"strings"
	"time"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// artifact is what a phase has produced so far.
type artifact struct {
	name     string // for messages: "design.md", "the specs"
	files    []string
	filled   bool // it has content
	digest   Digest
	modified time.Time
	problems diag.Problems
}

// exists counts a file that could not be read.
func (a artifact) exists() bool { return len(a.files) > 0 || a.problems.Block() }

func (a artifact) valid() bool { return a.filled && !a.problems.Block() }

// Files lists a phase's files in a change.
func (n Node) Files(c *openspec.Change) []string {
	if n.WritesDeltas() {
		var files []string
		for _, source := range c.Deltas {
			files = append(files, c.Local(source.File))
		}
		return files
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c.Files)), func(file string) bool { return !n.Artifact.Matches(file) })
}

// Output is the file that a phase writes, for people to read.
func (n Node) Output() string {
	switch {
	case n.Kind == Exploring:
		return "exploration.md"
	case n.WritesDeltas():
		return "specs/<domain>/spec.md"
	}
	return n.Artifact.Generates
}

func (d *decider) artifactOf(n Node) artifact {
	a := artifact{name: n.Output(), files: n.Files(d.Change)}
	var parts []string
	for _, file := range a.files {
		text := d.Change.Files[file].Text()
		if file == d.Graph.TaskList {
			text = spec.Unticked(text)
		}
		parts, a.filled = append(parts, file, spec.Normalize(text)), a.filled || hasContent(text)
		a.modified = later(a.modified, d.Change.Files[file].Modified)
		if strings.Contains(text, "\x00") && !n.WritesDeltas() && strings.HasSuffix(file, ".md") {
			a.problems = append(a.problems, spec.Misencoded(text).In(d.Change.Name.Path(file))...)
		}
	}
	a.digest = DigestOf(parts...)
	for _, p := range d.Change.Problems.Errors() {
		if file := d.Change.Local(p.File); n.Artifact.Matches(file) || n.WritesDeltas() && openspec.MayBeDelta(file) {
			a.problems = append(a.problems, p)
		}
	}
	switch {
	case n.WritesDeltas():
		a.name, a.problems = "the specs", append(a.problems, d.Merge.Problems.Errors()...)
		if d.Change.Metadata.SkipSpecs && a.exists() {
			a.problems = append(a.problems, diag.Error(diag.SkipSpecs, 0, "skip_specs is set, but the change has delta specs",
				"Remove the setting, or the deltas.").In(d.Change.Name.Path(openspec.MetadataFile)))
		}
	case n.Kind == Planning && a.filled && slices.Contains(a.files, d.Graph.TaskList):
		a.problems = append(a.problems, d.taskProblems...)
	}
	if !a.filled && len(a.files) > 0 && len(a.problems) == 0 {
		a.problems = append(a.problems, diag.Warning(diag.Empty, 1, "the file has no content yet", "Write it.").In(d.Change.Name.Path(a.files[0])))
	}
	return a
}

// hasContent is false for an empty file, and for a template that is still
// nothing but headings and comments.
func hasContent(text string) bool {
	headings, comments := false, false
	for line := range spec.Lines(text) {
		switch level, _ := line.Heading(); {
		case line.Text == "" || line.Zone == spec.FrontMatter:
		case line.Zone == spec.Comment:
			comments = true
		case level > 0:
			headings = true
		default:
			return true
		}
	}
	return headings && !comments
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
