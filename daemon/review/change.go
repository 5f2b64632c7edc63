package review

import (
	"context"
	"maps"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/daemon/query"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/phases"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// changePage is one change's page. Each box stands with the text that it is about.
type changePage struct {
	query.Review
	// Picture is the phase graph.
	Picture picture
	// Idea comes before the phases, and Others after them.
	Idea, Others []file
	Sections     []section
	Attached     []attachment
	Asked        []question
	Found        []finding
	FastForward  []box
	// Parts identifies the texts that the page has, for its next refresh.
	Parts string
}

// section is one phase.
type section struct {
	phases.Node
	State phases.State
	Files []file
	Notes []change.Note
	// Edits are what has changed since the occasion that Since names.
	Edits []query.FileDiff
	Since string
	Run   *change.RunStatus
	Boxes []box
}

func (s section) IsCode() bool   { return s.Kind == phases.Applying }
func (s section) IsVerify() bool { return s.Kind == phases.Verifying }

// Tag is its state, unless that is only that an earlier phase comes first.
func (s section) Tag() phases.State {
	if s.State == phases.Blocked {
		return ""
	}
	return s.State
}

func (s *Server) changeOf(ctx context.Context, v visit) (changePage, error) {
	review, err := v.Review(ctx, v.params.Get("name"))
	if err != nil {
		return changePage{}, err
	}
	return s.layOut(ctx, v, review), nil
}

func (s *Server) layOut(ctx context.Context, v visit, review query.Review) changePage {
	c := changePage{Review: review}
	var boxes []box
	if c.Status != nil {
		s.lookAfter(v.Project, c.Status)
		parts := partsOf(review)
		c.Parts = s.shown.remember(parts)
		boxes = c.offeredBoxes(s.unseenIn(ctx, v, review.Name, parts))
		c.Picture = draw(c.Graph, c.states())
		c.Asked, c.Found, c.FastForward = c.questionsWith(boxes), c.findingsWith(boxes), fastForwardIn(boxes)
		c.Problems = slices.DeleteFunc(c.Problems, isShownWithBoxes)
	}
	for _, node := range c.Graph.Nodes {
		if one := c.sectionFor(node, boxes); c.hasContent(one) {
			c.Sections = append(c.Sections, one)
		}
	}
	for _, f := range c.filesOf("", c.Status == nil) {
		if f.Name == openspec.IdeaFile {
			f.IsOpen = !slices.ContainsFunc(c.Documents, func(d query.Document) bool { return d.Phase != "" })
			c.Idea = append(c.Idea, f)
		} else {
			c.Others = append(c.Others, f)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Attachments)) {
		c.Attached = append(c.Attached, attachment{name, c.versioned(fileLink(c.Dir + "/" + name)), isImage(name)})
	}
	return c
}

func isShownWithBoxes(p diag.Problem) bool {
	return merge.IsQuestion(p) || p.Code == diag.AgentQuestion || p.Code == diag.Finding
}

// states is empty for an archived change.
func (c changePage) states() map[phases.ID]phases.State {
	states := map[phases.ID]phases.State{}
	if c.Status != nil {
		for _, phase := range c.Phases {
			states[phase.ID] = phase.State
		}
	}
	return states
}

func (c changePage) sectionFor(node phases.Node, boxes []box) section {
	one := section{Node: node, State: c.states()[node.ID], Boxes: boxesOf(node, boxes)}
	isSettled := node.IsPartOfPlan() && (one.State.IsOver() || c.isApproved(node.ID))
	one.Files = c.filesOf(node.ID, !isSettled)
	if c.Status == nil {
		return one
	}
	one.Notes = slices.DeleteFunc(slices.Clone(c.Notes), func(note change.Note) bool { return note.Phase != node.ID })
	if i := slices.IndexFunc(c.Runs, func(run change.RunStatus) bool { return run.Phase == node.ID }); i >= 0 {
		one.Run = &c.Runs[i]
	}
	one.Edits, one.Since = c.editsOf(node, c.Revised), "the last notes"
	if one.Edits == nil {
		one.Edits, one.Since = c.editsOf(node, c.Preview.Edits), "it was approved"
	}
	one.Edits = slices.DeleteFunc(one.Edits, func(edit query.FileDiff) bool {
		return slices.ContainsFunc(one.Boxes, func(b box) bool { return b.Unseen.has(edit) })
	})
	return one
}

func (c changePage) isApproved(phase phases.ID) bool {
	return c.Status != nil && slices.ContainsFunc(c.Boxes, func(b approvals.Box) bool { return b.Ticked && b.Label == phase.Box(approvals.Approve) })
}

// editsOf picks a phase's edits, and names their files from the change's folder.
func (c changePage) editsOf(node phases.Node, all []query.FileDiff) (edits []query.FileDiff) {
	for _, edit := range all {
		edit.Path = strings.TrimPrefix(edit.Path, c.Dir+"/")
		if node.IsPartOfPlan() && node.Owns(edit.Path) {
			edits = append(edits, edit)
		}
	}
	return edits
}

func (c changePage) hasContent(s section) bool {
	switch {
	case len(s.Files)+len(s.Boxes)+len(s.Edits) > 0 || s.Run != nil:
		return true
	case s.IsCode():
		return len(c.Written) > 0
	case s.IsVerify():
		return len(c.Proofs()) > 0
	}
	return s.ID == c.MergeIsShownIn() && len(c.Preview.Effects) > 0
}

// Proofs are the scenarios as they stand, or stood at the archive.
func (c changePage) Proofs() []evidence.Scenario {
	switch {
	case c.Status != nil:
		return c.Scenarios
	case c.Review.Evidence.Links != nil:
		return c.Review.Evidence.Links.Scenarios
	}
	return nil
}

// ProofSummary counts them by their state.
func (c changePage) ProofSummary() string { return evidence.Summary(c.Proofs()) }

// Waivers are those on an archived change's record.
func (c changePage) Waivers() []evidence.Waiver {
	if c.Status != nil {
		return nil
	}
	return c.Review.Evidence.Waivers
}

// MergeIsShownIn is the phase of the delta specs while they wait for approval, and after that the archive.
func (c changePage) MergeIsShownIn() phases.ID {
	for _, node := range c.Graph.Nodes {
		if node.WritesDeltas() && c.Status != nil && !c.states()[node.ID].IsOver() {
			return node.ID
		}
	}
	return phases.Archive
}

// IsMergeDue reports whether the merge is what has to be read now.
func (c changePage) IsMergeDue() bool { return c.states()[c.MergeIsShownIn()] == phases.Review }

// Undecided reports whether an effect is only what happens until a question has been answered.
func (c changePage) Undecided(e merge.Effect) bool {
	return slices.ContainsFunc(c.Questions, func(q change.Question) bool { return q.File == e.File && q.Line == e.Line })
}
