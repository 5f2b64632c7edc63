package change

import (
	"testing"

	"specwatch/gitstore/clone"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

func TestEditsAreAttributedByHowTheyCompareWithGit(t *testing.T) {
	type files = []editedFile
	var (
		saved       = editedFile{exists: true, isUncommitted: true}
		deleted     = editedFile{isUncommitted: true}
		asCommitted = editedFile{exists: true}
		goneUnknown = editedFile{}
		otherBranch = editedFile{exists: true, isUncommitted: true, isFromOtherBranch: true}
		sameTicks   = editedFile{exists: true, isUncommitted: true, hasOnlyCommittedTicks: true}
	)
	for _, c := range []struct {
		name    string
		wasLive bool
		moves   clone.Moves
		files   files
		want    author
	}{
		{"a checkout that leaves the files alone", true, clone.Replaced, nil, nobodyNew},
		{"a save", false, clone.Unmoved, files{saved}, local},
		{"a committed file is deleted", false, clone.Unmoved, files{deleted}, local},
		{"a save after a pull", false, clone.Replaced, files{asCommitted, saved}, local},
		{"a save before a pull", false, clone.Replaced, files{saved, asCommitted}, local},
		{"a pull", true, clone.Replaced, files{asCommitted}, git},
		{"a stash or a restore", true, clone.Unmoved, files{asCommitted}, git},
		{"a file is checked out from another branch", true, clone.Unmoved, files{otherBranch}, git},
		{"a live change is edited and committed", true, clone.Committed, files{asCommitted}, nobodyNew},
		{"a commit of a change that was not live", false, clone.Committed, files{asCommitted}, git},
		{"a file that git never had is deleted", true, clone.Unmoved, files{goneUnknown}, nobodyNew},
		{"a checkout takes a file away", true, clone.Replaced, files{goneUnknown}, git},
		{"a restore beside a deleted file", true, clone.Unmoved, files{asCommitted, goneUnknown}, git},
		{"approvals.md differs but not in its ticks", false, clone.Unmoved, files{sameTicks}, nobodyNew},
		{"a pull beside such an approvals.md", true, clone.Replaced, files{sameTicks, asCommitted}, git},
	} {
		t.Run(c.name, func(t *testing.T) {
			equal(t, attributeEdits(editEvidence{wasLive: c.wasLive, headMoves: c.moves, files: c.files}), c.want)
		})
	}
}

func TestALocalEditMakesAChangeLiveAndGitEndsThat(t *testing.T) {
	for _, c := range []struct {
		author        author
		wasLive, want bool
	}{
		{local, false, true},
		{local, true, true},
		{git, false, false},
		{git, true, false},
		{nobodyNew, false, false},
		{nobodyNew, true, true},
	} {
		if got := c.author.staysLive(c.wasLive); got != c.want {
			t.Errorf("%q.staysLive(%v) = %v, want %v", c.author, c.wasLive, got, c.want)
		}
	}
}

func TestAStepIsCreditedToGitAnAgentOrThePerson(t *testing.T) {
	approve := phases.Event{Box: phases.Proposal.Box(approvals.Approve)}
	stop := phases.Event{Box: phases.Design.Box(approvals.Stop)}
	for _, c := range []struct {
		name   string
		edits  edits
		events []phases.Event
		want   string
	}{
		{"a save", edits{author: local}, nil, "Ada"},
		{"a tick", edits{author: local}, []phases.Event{approve}, "Ada"},
		{"a pull", edits{author: git}, nil, "git"},
		{"a pull while an agent runs", edits{author: git, agent: "codex"}, nil, "git"},
		{"a save while an agent runs", edits{author: local, agent: "codex"}, nil, "codex"},
		{"an agent's run ends", edits{author: nobodyNew, agent: "codex"}, []phases.Event{{Text: "done"}}, "codex"},
		{"a stop of an agent", edits{author: local, agent: "codex"}, []phases.Event{approve, stop}, "Ada"},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, c.edits.actor("Ada", c.events), c.want) })
	}
}
