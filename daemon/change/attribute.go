package change

import (
	"slices"

	"specwatch/gitstore/clone"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// It matters who made an edit. A person's makes the change live, so that agents run and an
// approved archive happens. Git's ends that, or a pull would set off a teammate's approvals.
// This file is pure; observe.go gathers the evidence.

// author is who has edited a change since the last look.
type author string

const (
	// nobodyNew covers no edit, specwatch's own writes, and edits that have been committed here.
	nobodyNew author = "nobody new"
	// local is a person in this clone, or an agent that runs here.
	local author = "local"
	// git is a checkout, a pull, a stash or the like.
	git author = "git"
)

// editEvidence is what is known of the edits since the last look.
type editEvidence struct {
	wasLive bool
	// headMoves is what has happened to git's HEAD meanwhile.
	headMoves clone.Moves
	files     []editedFile
}

// editedFile is a file that has been added, edited or removed.
type editedFile struct {
	exists bool
	// isUncommitted is set where it differs from HEAD.
	isUncommitted bool
	// isFromOtherBranch is set where it is just as another branch has had it, as after git checkout BRANCH -- FILE.
	isFromOtherBranch bool
	// hasOnlyCommittedTicks is set for an approvals.md that differs from HEAD in other lines than its ticks.
	hasOnlyCommittedTicks bool
}

// attributeEdits says who has made the edits.
func attributeEdits(evidence editEvidence) author {
	matchesGit := false
	for _, file := range evidence.files {
		switch {
		case !file.isUncommitted || file.isFromOtherBranch:
			// A file that is gone and was never committed may as well have been deleted by hand.
			matchesGit = matchesGit || file.exists || evidence.headMoves == clone.Replaced
		case !file.hasOnlyCommittedTicks:
			return local
		}
	}
	// Files that equal what is committed came from git, unless they were edited and then committed here.
	committedHere := evidence.wasLive && evidence.headMoves == clone.Committed
	if matchesGit && !committedHere {
		return git
	}
	return nobodyNew
}

// staysLive says whether a change is live after an author's edits.
func (a author) staysLive(wasLive bool) bool { return a == local || a == nobodyNew && wasLive }

// edits is what has become of a change's files since the last look.
type edits struct {
	// exist is set if an artifact or a tick has changed.
	exist  bool
	author author
	// agent was at work at the last look, and so wrote what is new.
	agent phases.Worker
	// leftOnlyGenerated is set where git has taken the change away, and left the files that it did not track.
	leftOnlyGenerated bool
}

// actor is who a step is credited to in the history: git, an agent, or else the person at this clone.
func (e edits) actor(person string, events []phases.Event) string {
	stopsRun := slices.ContainsFunc(events, func(event phases.Event) bool { return event.Box.Verb == approvals.Stop })
	switch {
	case e.author == git:
		return "git"
	case e.agent.IsAgent() && !stopsRun:
		return string(e.agent)
	}
	return person
}
