//go:build linux && (amd64 || arm64)

package main

import (
	"fmt"
	"strings"
)

// faultOperation is something that must happen wholly or not at all.
type faultOperation struct {
	name    string
	prepare func(*workspace)
	args    []string
	// done is what the daemon logs at the end; "" for a command that exits.
	done string
	// makes is a file that is there once a command cannot be given again, and goOn the command that may then be.
	makes string
	goOn  []string
	// writesSheetApart is set where approvals.md is written in a step of its own, before or after the rest.
	writesSheetApart bool
	// isFileByFile is set where only each file is all or nothing, and a second try does the rest.
	isFileByFile bool
	// check, if set, looks at more than the files and the history.
	check func(*workspace) error
}

const (
	archivedProposal = "changes/archive/DATE-x/proposal.md"
	// lastCommit stands, as a last argument, for the history's newest commit before the operation.
	lastCommit = "COMMIT"
)

var (
	archiveX  = []string{"archive", "x", "--yes"}
	continueX = []string{"continue", "x"}
)

var faultOperations = []faultOperation{
	{name: "archive", args: archiveX, makes: archivedProposal, prepare: func(w *workspace) {
		w.readyToArchive()
		// The archive has to write this one's base.
		w.change("y", map[string]string{"locker": "## MODIFIED Requirements\n" + requirement("Old", "differ")})
	}},
	{name: "landing", args: archiveX, makes: archivedProposal, writesSheetApart: true, prepare: (*workspace).readyToLand},
	{name: "landing alone", args: []string{"land", "x"}, makes: "../code/new/added.txt", goOn: continueX, writesSheetApart: true, prepare: (*workspace).readyToLand},
	{name: "branch commit", args: archiveX, makes: archivedProposal, check: branchHasAllOrNothing, prepare: func(w *workspace) {
		w.put("openspec/config.yaml", "specwatch: {commit: branch}\n")
		w.readyToArchive()
		w.commitAll()
		w.put("mine.txt", "Staged.\n")
		w.run("git", "add", "mine.txt")
	}},
	{name: "unarchive", args: []string{"unarchive", "x"}, makes: "changes/x/proposal.md", goOn: continueX, writesSheetApart: true, prepare: func(w *workspace) {
		w.readyToArchive()
		w.run("specwatch", archiveX...)
	}},
	{name: "drop", args: []string{"drop", "x"}, prepare: (*workspace).readyToLand, check: isDropped},
	{name: "restore", args: []string{"restore", "x"}, makes: "changes/x/proposal.md", goOn: continueX, writesSheetApart: true, check: hasItsCode, prepare: func(w *workspace) {
		w.readyToLand()
		w.run("specwatch", "drop", "x")
	}},
	{name: "restore a version", args: []string{"restore", "x", "--to", lastCommit}, isFileByFile: true, writesSheetApart: true, prepare: func(w *workspace) {
		w.readyToArchive()
		w.put("openspec/changes/x/proposal.md", "Later.\n")
		w.put("openspec/changes/x/design.md", "Later.\n")
	}},
	{name: "approval", args: []string{"approve", "x", "proposal"}, prepare: func(w *workspace) {
		w.change("x", nil)
		w.run("specwatch", continueX...)
		w.put("openspec/changes/x/approvals.md", w.read("openspec/changes/x/approvals.md")+"\nA note of my own.\n")
	}},
	// There is no history yet, so these two make one.
	{name: "inbox file", args: []string{"watch"}, done: `x: next: review`, prepare: func(w *workspace) {
		w.run("specwatch", "init")
		w.put("openspec/inbox/x.md", finishedProposal)
	}},
	{name: "inbox folder", args: []string{"watch"}, done: `x: next: review`, prepare: func(w *workspace) {
		w.run("specwatch", "init")
		w.put("openspec/inbox/x/plan.md", finishedProposal)
		w.put("openspec/inbox/x/sketch.svg", "<svg/>")
	}},
}

func (w *workspace) readyToArchive() {
	w.run("git", "init", "--template=")
	w.put("openspec/specs/locker/spec.md", "## Requirements\n\n"+requirement("Old", "stay"))
	w.change("x", map[string]string{
		"locker":     "## MODIFIED Requirements\n" + requirement("Old", "change"),
		"post/label": "## ADDED Requirements\n" + requirement("New", "arrive"),
	})
	w.put("openspec/changes/x/sketch.svg", "<svg/>")
	w.run("specwatch", continueX...)
}

func (w *workspace) readyToLand() {
	w.put("code/edited.txt", "Old.\n")
	w.put("code/gone/deleted.txt", "Old.\n")
	w.run("git", "init", "--template=")
	w.applied("x", "cd code; echo New. >edited.txt; rm -r gone; mkdir new; echo New. >new/added.txt")
}

// branchHasAllOrNothing also wants what the user had staged to be staged still.
func branchHasAllOrNothing(w *workspace) error {
	w.run("git", "fsck", "--strict")
	status := w.run("git", "status", "--porcelain")
	isCommitted := strings.Contains(w.run("git", "log", "--format=%s"), "archive")
	if !strings.Contains(status, "A  mine.txt") || isCommitted && strings.Contains(status, "openspec/") {
		return fmt.Errorf("git's status is:\n%s", status)
	}
	return nil
}

// isDropped wants the code to come back with the change.
func isDropped(w *workspace) error {
	w.run("specwatch", "restore", "x")
	return hasItsCode(w)
}

func hasItsCode(w *workspace) error {
	if diff := w.run("specwatch", "diff", "x", "--code"); !strings.Contains(diff, "new/added.txt") {
		return fmt.Errorf("the change's code is:\n%s", diff)
	}
	return nil
}
