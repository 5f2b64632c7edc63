package project

import (
	"maps"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// FileDiff is one file before and after.
type FileDiff struct {
	Path          string `json:"path"`
	Unified       string `json:"diff"`
	Before, After string `json:"-"`
}

func diffOf(path, before, after string) FileDiff {
	from, to := "a/"+path, "b/"+path
	if before == "" {
		from = "/dev/null"
	} else if after == "" {
		to = "/dev/null"
	}
	return FileDiff{path, udiff.Unified(from, to, before, after), before, after}
}

// Preview is what archiving a change would do.
type Preview struct {
	Change    openspec.Name    `json:"change"`
	Effects   []merge.Effect   `json:"effects"`
	Specs     []FileDiff       `json:"specs"`
	Questions []merge.Question `json:"questions"`
	Problems  diag.Problems    `json:"problems"`
	// Mergeable is false while the deltas have an error or an open question.
	Mergeable bool `json:"mergeable"`
	// Obstacles are all that keeps the change from the archive.
	Obstacles diag.Problems `json:"obstacles"`
	// Edits are the artifacts that differ from when they were last approved.
	Edits []FileDiff `json:"editsSinceApproval"`
	// Ticks are the boxes that the request would tick.
	Ticks []phases.Ask `json:"-"`
}

// Preview runs the archive's own decision and writes nothing.
func (p *Project) Preview(change string, request phases.Request) (Preview, error) {
	return read(p, func(s *session) (Preview, error) {
		name, err := s.named(change)
		if err != nil {
			return Preview{}, err
		}
		return s.preview(s.observe(name), request), nil
	})
}

func (s *session) preview(v *view, request phases.Request) Preview {
	v.memory.Live, s.thorough = true, true
	return s.previewOf(s.decide(v, request))
}

func (s *session) previewOf(v *view) Preview {
	preview := Preview{
		Change: v.change.Name, Effects: listed(v.Merge.Effects), Specs: []FileDiff{}, Questions: listed(v.Merge.Questions), Problems: listed(v.Invalid),
		Mergeable: v.Merge.Ready() && !v.change.Problems.Block(), Obstacles: listed(v.Obstacles), Edits: []FileDiff{},
	}
	for _, r := range v.Merge.MovedTo(s.tree.ArchiveFolder(v.change.Name, time.Now())).Rewrites {
		preview.Specs = append(preview.Specs, diffOf(r.File, r.Before, r.After))
	}
	found := ticksOf(v.change.Files[openspec.ApprovalsFile].Data)
	for _, t := range v.Sheet.Ticks() {
		if !slices.Contains(found, t) && t.Verb != phases.Answer {
			preview.Ticks = append(preview.Ticks, phases.Ask{Label: t.Label, Digest: t.Digest})
		}
	}
	for _, n := range v.graph.Nodes {
		at := v.memory.Approved[n.ID]
		if at == "" || n.Kind > phases.Planning || slices.ContainsFunc(found, func(t phases.Tick) bool {
			return t.Label == phases.Approve.On(n.ID) && slices.Contains(v.Sheet.Ticks(), t)
		}) {
			continue
		}
		// A history that has been deleted has no approved text to compare with.
		if edits, err := s.editsSince(at, v, n.Files); err == nil {
			preview.Edits = append(preview.Edits, edits...)
		}
	}
	return preview
}

// editsSince compares the files that pick chooses with a commit.
func (s *session) editsSince(at history.Hash, v *view, pick func(*openspec.Change) []string) ([]FileDiff, error) {
	contents, err := s.commits.Read(at, v.change.Name.Dir())
	files := map[string]disk.File{}
	for file, data := range contents {
		if !slices.Contains(v.change.Attachments, file) {
			files[file] = disk.File{Data: data}
		}
	}
	old := openspec.ChangeOf(v.change.Name, files)
	edits := []FileDiff{}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(append(pick(old), pick(v.change)...)))) {
		if before, after := tidy(old.Files[file]), tidy(v.change.Files[file]); before != after {
			edits = append(edits, diffOf(v.change.Name.Path(file), before, after))
		}
	}
	return edits, s.explain(err)
}

func tidy(f disk.File) string {
	if f.Data == nil {
		return ""
	}
	return spec.Normalize(f.Text()) + "\n"
}

// EditsSince compares a change's files with an earlier commit of the history.
func (p *Project) EditsSince(change, revision string) ([]FileDiff, error) {
	return read(p, func(s *session) ([]FileDiff, error) {
		name, err := s.named(change)
		if err != nil {
			return nil, err
		}
		at, err := s.resolve(revision)
		if err != nil {
			return nil, err
		}
		return s.editsSince(at, s.load(name), func(c *openspec.Change) []string {
			return slices.DeleteFunc(slices.Collect(maps.Keys(c.Files)), generated)
		})
	})
}
