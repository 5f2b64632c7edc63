package phases

import (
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
	hasText  bool // it is more than a template
	digest   spec.Digest
	modified time.Time
	problems diag.Problems
}

// exists is true for a file that could not be read too.
func (a artifact) exists() bool { return len(a.files) > 0 || a.problems.Block() }

func (a artifact) isValid() bool { return a.hasText && !a.problems.Block() }

func (d *decider) readArtifacts() {
	for _, n := range d.in.Graph.Nodes {
		a := d.readArtifact(n)
		a.problems = d.problemsOf(n, a)
		d.artifacts[n.ID] = a
		d.out.toFix[n.ID] = a.problems.Errors()
	}
}

func (d *decider) readArtifact(n Node) artifact {
	a := artifact{name: n.Output(), files: n.Files(d.in.Change)}
	if n.IsDeltas() {
		a.name = "the specs"
	} else if n.WritesDeltas() && len(d.in.Change.Deltas) > 0 {
		a.name += " and the specs"
	}
	for _, file := range a.files {
		saved := d.in.Change.Files[file]
		a.hasText = a.hasText || hasContent(saved.Text()) && (n.IsDeltas() || n.Artifact.Matches(file))
		a.modified = later(a.modified, saved.Modified)
	}
	a.digest = d.in.Graph.digestOf(d.in.Change, a.files)
	return a
}

func (g Graph) digestOf(c *openspec.Change, files []string) spec.Digest {
	var parts []string
	for _, file := range files {
		parts = append(parts, file, g.ApprovedText(file, c.Files[file].Text()))
	}
	return spec.DigestOf(parts...)
}

// ApprovedText is what an approval covers of a file. Ticking a task is no edit.
func (g Graph) ApprovedText(file, text string) string {
	if g.Tracks(file) {
		text = spec.Unticked(text)
	}
	return spec.Normalize(text)
}

// ApprovalDigest is the digest of the box that approves a phase of the plan, for some version of a change.
func (g Graph) ApprovalDigest(n Node, c *openspec.Change) spec.Digest {
	return approvalDigest(n.ID, g.digestOf(c, n.Files(c)))
}

func (d *decider) problemsOf(n Node, a artifact) (problems diag.Problems) {
	change := d.in.Change
	for _, file := range a.files {
		text := change.Files[file].Text()
		// The merge reports this of a delta.
		if n.IsDeltas() || !n.Artifact.Matches(file) || !strings.HasSuffix(file, ".md") {
			continue
		}
		if strings.Contains(text, "\x00") {
			problems = append(problems, spec.Misencoded(text).In(change.Name.Path(file))...)
		}
		problems = append(problems, spec.ConflictMarkers(text).In(change.Name.Path(file))...)
	}
	for _, p := range change.Problems.Errors() {
		file := change.Local(p.File)
		if n.Artifact.Matches(file) || n.WritesDeltas() && openspec.MayBeDelta(file) {
			problems = append(problems, p)
		}
	}
	if n.WritesDeltas() {
		problems = append(problems, d.out.Merge.Problems.Errors()...)
	}
	if n.WritesDeltas() && d.in.Graph.OnlyDescribes {
		problems = append(problems, d.problemsOfDescription()...)
	}
	if n.WritesDeltas() && change.Metadata.SkipSpecs && (len(change.Deltas) > 0 || problems.Block()) {
		const text = "skip_specs is set, but the change has delta specs"
		problems = append(problems, d.errorIn(openspec.MetadataFile, 0, diag.SkipSpecs, text, "Remove the setting, or the deltas."))
	}
	if n.Kind == Planning && a.hasText && slices.ContainsFunc(a.files, d.in.Graph.Tracks) {
		problems = append(problems, d.taskProblems...)
	}
	if !a.hasText && len(a.files) > 0 && len(problems) == 0 {
		empty := diag.Warning(diag.Empty, 1, "the file has no content yet", "Write it.")
		problems = append(problems, empty.In(change.Name.Path(a.files[0])))
	}
	return problems
}

// problemsOfDescription holds specs for code that exists to one capability, and to adding requirements.
func (d *decider) problemsOfDescription() (problems diag.Problems) {
	effects := d.out.Merge.Effects
	for _, e := range effects {
		const fix = "Leave that to another change."
		if e.Op != spec.Added {
			text := "a description only adds requirements, and this one is " + string(e.Op)
			problems = append(problems, diag.Error(diag.NotDescription, e.Line, text, fix).In(e.File))
		}
		if e.Domain != effects[0].Domain {
			text := "a description is of one capability, and " + diag.Quote(string(e.Domain)) + " is a second"
			return append(problems, diag.Error(diag.NotDescription, e.Line, text, fix).In(e.File))
		}
	}
	return problems
}

// hasContent is false for an empty file, and for a template that is still
// nothing but headings and comments.
func hasContent(text string) bool {
	hasHeadings, hasComments := false, false
	for line := range spec.Lines(text) {
		level, _ := line.Heading()
		switch {
		case line.Text == "" || line.Zone == spec.FrontMatter:
		case line.Zone == spec.Comment:
			hasComments = true
		case level > 0:
			hasHeadings = true
		default:
			return true
		}
	}
	return hasHeadings && !hasComments
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
