package change

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"specwatch/daemon/state"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// persist saves a decision: first the generated files, then the commit, then the local state.
// A change that is not live gets only the last two, so that nothing dirties the work tree.
func (r *Reader) persist(ctx context.Context, v *View) (Result, error) {
	contents := r.unignoredContents(ctx, v)
	w, err := r.beginWriteOn(ctx, v)
	if err != nil {
		return Result{}, err
	}
	defer w.end()

	result := Result{Change: v.Change.Name, Status: r.StatusOf(v), DependsOn: v.dependencies(), Effects: r.runEffects(v)}
	result.LookAgainAfter, result.Offer = v.nextLook(), v.offer()
	var events []phases.Event
	if v.State.Live {
		if err := w.writeGenerated(v, contents); err != nil {
			return Result{}, err
		}
		events = v.Decision.Events
		v.State.Local = v.Decision.Local
		result.HookEvents, v.State.Announced = hookEvents(v.Decision, v.State.Announced)
	} else {
		v.State.Runs = v.Decision.Local.Runs
	}
	record, err := w.recordChange(v, contents, events)
	if err != nil {
		return Result{}, err
	}
	if err := w.saveState(v, events, record.commit); err != nil {
		return Result{}, err
	}

	result.Events = record.events
	dir := v.Change.Name.Dir()
	if record.commit != "" && slices.ContainsFunc(events, isTick) {
		result.Effects = append(result.Effects, r.branchEffects(CommitOnBranch{Message: record.message, Dir: dir, Paths: []string{dir}})...)
	}
	result.Effects = append(result.Effects, r.hookEffects(result.HookEvents, dir)...)
	return result, nil
}

func isTick(event phases.Event) bool { return event.Box.Verb != "" }

// writeGenerated brings approvals.md, the base and the evidence up to date: on disk, in the view, and in the contents to be committed.
func (w *writer) writeGenerated(v *View, contents history.Files) error {
	if err := w.recordTypedOverText(v, contents); err != nil {
		return err
	}
	for _, write := range v.generatedWrites() {
		err := w.Tree.Swap(write.Path, write.Before, write.After)
		if disk.Absent(err) {
			return errors.Join(disk.ErrChanged, err) // git clean, say, has just taken the folder
		}
		if err != nil {
			return err
		}
		file := v.Change.Local(write.Path)
		v.Change.Files[file] = disk.File{Data: write.After}
		contents[file] = write.After
		if write.After == nil {
			delete(v.Change.Files, file)
			delete(contents, file)
		}
	}
	return nil
}

// generatedWrites lists the generated files that have to be written. One that could not be read is left alone.
func (v *View) generatedWrites() []openspec.Write {
	var writes []openspec.Write
	add := func(file string, data []byte) {
		write := openspec.Write{Path: v.Change.Name.Path(file), Before: v.Change.Files[file].Data, After: data}
		if !bytes.Equal(write.Before, write.After) && !v.hasProblemIn(write.Path) {
			writes = append(writes, write)
		}
	}
	if base := v.Decision.Merge.Base; len(base) > len(v.recordedBase) {
		add(openspec.BaseFile, openspec.EncodeBase(base))
	}
	if !isSame(v.Decision.Evidence.Encode(), v.evidence.Encode()) {
		add(openspec.EvidenceFile, v.Decision.Evidence.Encode())
	}
	// A file that means the same is left as its editor laid it out.
	text := v.Decision.Approvals.String()
	if v.Decision.RequestTicked || !v.Approvals.SameMeaning(approvals.Parse(text)) {
		add(openspec.ApprovalsFile, encodeLike(text, v.Change.Files[openspec.ApprovalsFile]))
	}
	return writes
}

// encodeLike gives text the line endings and the encoding of the file that it replaces.
func encodeLike(text string, old disk.File) []byte {
	return disk.Encode(strings.ReplaceAll(text, "\n", spec.LineEnding(old.Text())), old.Data)
}

// recordTypedOverText commits approvals.md as it was found, if someone has typed into the lines that specwatch writes anew.
func (w *writer) recordTypedOverText(v *View, contents history.Files) error {
	if v.Change.Files[openspec.ApprovalsFile].Data == nil {
		return nil
	}
	head, err := w.History.Head()
	if err != nil {
		return ExplainHistoryError(err)
	}
	data, isRecorded, err := w.History.File(head, v.Change.Name.Path(openspec.ApprovalsFile))
	if err != nil || !isRecorded {
		return ExplainHistoryError(err)
	}
	last := approvals.Parse(disk.Decode(data))
	hasNewMessage := slices.ContainsFunc(v.Approvals.Messages, func(m string) bool { return !slices.Contains(last.Messages, m) })
	if v.Approvals.Next != last.Next || hasNewMessage {
		_, err = w.recordChange(v, contents, nil)
	}
	return err
}

// saveState notes how the files and git stand, and which commit has each new approval or revision.
func (w *writer) saveState(v *View, events []phases.Event, commit history.Hash) error {
	for _, event := range events {
		switch event.Box.Verb {
		case approvals.Approve:
			v.State.ApprovedAt = withCommit(v.State.ApprovedAt, event.Phase, commit)
		case approvals.Revise:
			v.State.RevisedAt = withCommit(v.State.RevisedAt, event.Phase, commit)
		default:
		}
	}
	v.State.Seen = state.FingerprintOf(v.Change)
	if w.Clone != nil {
		v.State.ReflogPosition = v.gitBefore.mark
	}
	// The stamp changes with all that git does, so saving it at each look would rewrite every change's state.
	if w.Clone != nil && v.edits.exist {
		v.State.GitActivity = v.gitBefore.stamp
	}
	return v.State.Save(w.State, v.Change.Name)
}

func withCommit(commits map[phases.ID]history.Hash, phase phases.ID, commit history.Hash) map[phases.ID]history.Hash {
	if commits == nil {
		commits = map[phases.ID]history.Hash{}
	}
	commits[phase] = commit
	return commits
}

func (v *View) dependencies() (keys []Key) {
	for _, name := range v.foundation.all {
		keys = append(keys, Key(name.Dir()))
	}
	if len(v.Decision.Merge.Absent)+len(v.foundation.problems) > 0 {
		keys = append(keys, AllChanges)
	}
	// The domain of a delta that does not name one is worked out from all the specs.
	if slices.ContainsFunc(v.Change.Deltas, func(delta merge.Source) bool { return delta.Domain == "" }) {
		return append(keys, AllSpecs)
	}
	for _, domain := range v.Decision.Merge.Domains {
		keys = append(keys, KeyOf(domain))
	}
	return keys
}
