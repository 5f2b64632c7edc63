package change

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// Unarchive undoes one archive. Later edits of the specs stay; where one is in the way, it refuses.
func (e *Engine) Unarchive(ctx context.Context, change string) (Result, error) {
	if err := e.User.RequirePerson("unarchive a change"); err != nil {
		return Result{}, err
	}
	moved, err := transact(ctx, e, func(r *Reader) (Result, error) { return r.moveOutOfArchive(ctx, change) })
	if err != nil {
		return Result{}, err
	}
	result, err := e.reopen(ctx, moved.Change)
	result.Events = moved.Events
	if result.Status != nil && !result.Status.Code.IsMissing {
		result.Left = result.Status.Code.Paths()
	}
	result.Effects = append(moved.Effects, result.Effects...)
	return result, err
}

func (r *Reader) moveOutOfArchive(ctx context.Context, change string) (Result, error) {
	folder, isArchived := r.Tree.FindArchived(openspec.Name(change))
	if !isArchived {
		folders, _ := r.Tree.Archives() // only for a suggestion
		return Result{}, Unknown("archived change", change, folders, "Look in "+openspec.ArchiveDir+".")
	}
	tx, err := r.planUnarchive(ctx, folder)
	if err != nil {
		return Result{}, err
	}
	isUnignored := r.unignoredIn(ctx, tx.From, tx.From, tx.To)

	w, err := r.beginWrite(ctx)
	if err != nil {
		return Result{}, err
	}
	defer w.end()
	if err := w.runTransaction(tx, isUnignored, nil); err != nil {
		return Result{}, err
	}
	return Result{Change: tx.Change, Events: []string{"unarchive " + string(folder)}, Effects: w.moveEffects(tx)}, nil
}

// archiveApprovals are the digests of the ticks which approved the archive that a transaction undoes.
func archiveApprovals(tx openspec.Transaction) (digests []spec.Digest) {
	for _, write := range tx.Writes {
		if write.Path != tx.From+"/"+openspec.ApprovalsFile {
			continue
		}
		for _, tick := range approvals.Parse(disk.Decode(write.Before)).Ticks() {
			if tick.Label == phases.Archive.Box(approvals.Approve) {
				digests = append(digests, tick.Digest)
			}
		}
	}
	return digests
}

// planUnarchive is the transaction that undoes the archive which made a folder.
func (r *Reader) planUnarchive(ctx context.Context, folder openspec.Name) (openspec.Transaction, error) {
	archive, err := r.commitThatMade(folder)
	if err != nil {
		return openspec.Transaction{}, err
	}
	name := openspec.Name(archive.Message.Trailer(ChangeTrailer))
	tx := openspec.Transaction{Change: name, From: folder.ArchivedDir(), To: name.Dir()}
	if r.Tree.Exists(tx.To) {
		message := "there is an active change " + diag.Quote(string(name)) + " already"
		return tx, diag.Error(diag.NameTaken, 0, message, "Rename that one first.")
	}
	specs, err := r.undoMerge(archive)
	if err != nil {
		return tx, err
	}
	ownFiles, ownErr := r.undoOwnFiles(archive, folder, name)
	ignoreRules, err := r.KeepIgnored(ctx, tx.From, tx.To)
	tx.Writes = slices.Concat(specs, ownFiles, ignoreRules)
	return tx, cmp.Or(ownErr, err)
}

func (r *Reader) commitThatMade(folder openspec.Name) (history.Commit, error) {
	for commit, err := range r.History.Log() {
		if err != nil || commit.Message.Trailer(folderTrailer) == folder.ArchivedDir() {
			return commit, ExplainHistoryError(err)
		}
	}
	message := folder.ArchivedDir() + " was not archived by specwatch in this work tree, so the specs from before it are unknown"
	return history.Commit{}, diag.Error(diag.NotInHistory, 0, message, "Unarchive it where it was archived, or use git revert.")
}

// undoMerge takes an archive's edits out of the main specs as they are today.
func (r *Reader) undoMerge(archive history.Commit) ([]openspec.Write, error) {
	differences, err := r.History.Diff(archive.Parent, archive.Hash)
	if err != nil {
		return nil, ExplainHistoryError(err)
	}
	var writes []openspec.Write
	var obstacles diag.Problems
	for _, d := range differences {
		domain, isSpec := strings.CutPrefix(strings.TrimSuffix(d.Path, "/spec.md"), openspec.SpecsDir+"/")
		if !isSpec {
			continue
		}
		merged, _, mergedErr := r.History.File(archive.Hash, d.Path)
		original, _, originalErr := r.History.File(archive.Parent, d.Path)
		if err := errors.Join(mergedErr, originalErr); err != nil {
			return nil, ExplainHistoryError(err)
		}
		write, overlaps := r.Tree.Transfer(openspec.Write{Path: d.Path, Domain: merge.Domain(domain), Before: merged, After: original})
		writes = append(writes, write)
		for _, overlap := range overlaps {
			if overlap.Code == diag.ConflictMarker {
				obstacles = append(obstacles, overlap)
				continue
			}
			overlap.Message = "a later edit is in the way: " + overlap.Message
			overlap.Fix = "Unarchive the later change first, or write a new change."
			obstacles = append(obstacles, overlap)
		}
	}
	if len(obstacles) > 0 {
		return nil, obstacles
	}
	return writes, nil
}

// undoOwnFiles takes back the report, the receipt and the approval of the archive. A file that cannot be read stays.
func (r *Reader) undoOwnFiles(archive history.Commit, folder, name openspec.Name) ([]openspec.Write, error) {
	var writes []openspec.Write
	reportPath := folder.Archived(openspec.ArchiveReportFile)
	written, _, writtenErr := r.History.File(archive.Hash, reportPath)
	original, _, originalErr := r.History.File(archive.Parent, name.Path(openspec.ArchiveReportFile))
	// A report that someone has edited since stays too.
	if report, _ := r.Tree.Read(reportPath, disk.MaxParsed); slices.Equal(report.Data, written) {
		writes = append(writes, openspec.Write{Path: reportPath, Before: report.Data, After: original})
	}
	receiptPath := folder.Archived(openspec.ReceiptFile)
	if receipt, _ := r.Tree.Read(receiptPath, disk.MaxAttachment); receipt.Data != nil {
		writes = append(writes, openspec.Write{Path: receiptPath, Before: receipt.Data})
	}
	approvalsPath := folder.Archived(openspec.ApprovalsFile)
	if file, _ := r.Tree.Read(approvalsPath, disk.MaxParsed); file.Data != nil {
		writes = append(writes, openspec.Write{Path: approvalsPath, Before: file.Data, After: withoutArchiveTick(file)})
	}
	return writes, ExplainHistoryError(errors.Join(writtenErr, originalErr))
}
