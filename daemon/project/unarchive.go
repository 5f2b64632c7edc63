package project

import (
	"errors"
	"slices"
	"strings"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// Unarchive undoes one archive. Later edits of the specs stay; where one is in the way, it refuses.
func (p *Project) Unarchive(change string) (Outcome, error) {
	return write(p, func(s *session) (Outcome, error) {
		folder, ok := s.tree.FindArchived(openspec.Name(change))
		if !ok {
			folders, _ := s.tree.Archives() // only for a suggestion
			return Outcome{}, unknown("archived change", change, folders, "Look in "+openspec.ArchiveDir+".")
		}
		tx, err := s.reversal(openspec.ArchiveDir + "/" + string(folder))
		if err != nil {
			return Outcome{}, err
		}
		var spent []phases.Digest
		sheet, _ := s.tree.Read(tx.From+"/"+openspec.ApprovalsFile, disk.MaxParsed) // one that cannot be read approves nothing
		for _, t := range ticksOf(sheet.Data) {
			if t.Label == phases.Approve.On(phases.Archive) {
				spent = append(spent, t.Digest)
			}
		}
		if err := s.journal().Run(tx); err != nil {
			return Outcome{}, err
		}
		outcome, err := s.reopen(tx.Change, spent...)
		outcome.Events = []string{"unarchive " + string(folder)}
		return outcome, err
	})
}

// reversal is the transaction that undoes the archive which made a folder.
func (s *session) reversal(folder string) (tx openspec.Transaction, err error) {
	var archive history.Commit
	for commit, err := range s.commits.Log() {
		if err != nil {
			return tx, s.explain(err)
		}
		if commit.Message.Trailer(folderTrailer) == folder {
			archive = commit
			break
		}
	}
	if archive.Hash == "" {
		return tx, diag.Error(diag.NotInHistory, 0, folder+" was not archived by specwatch in this work tree, so the specs from before it are unknown",
			"Unarchive it where it was archived, or use git revert.")
	}
	tx.Change = openspec.Name(archive.Message.Trailer(changeTrailer))
	if tx.From, tx.To = folder, tx.Change.Dir(); s.tree.Exists(tx.To) {
		return tx, diag.Error(diag.NameTaken, 0, "there is an active change "+diag.Quote(string(tx.Change))+" already", "Rename that one first.")
	}
	differences, err := s.commits.Diff(archive.Parent, archive.Hash)
	if err != nil {
		return tx, s.explain(err)
	}
	at := func(commit history.Hash, file string) []byte {
		data, _, readErr := s.commits.File(commit, file)
		err = errors.Join(err, readErr)
		return data
	}
	var obstacles diag.Problems
	for _, d := range differences {
		if domain, isSpec := strings.CutPrefix(strings.TrimSuffix(d.Path, "/spec.md"), openspec.SpecsDir+"/"); isSpec {
			w, problems := s.tree.Carry(openspec.Write{Path: d.Path, Domain: merge.Domain(domain), Before: at(archive.Hash, d.Path), After: at(archive.Parent, d.Path)})
			tx.Writes, obstacles = append(tx.Writes, w), append(obstacles, problems...)
		}
	}
	for i := range obstacles {
		obstacles[i].Message, obstacles[i].Fix = "a later edit is in the way: "+obstacles[i].Message, "Unarchive the later change first, or write a new change."
	}
	if len(obstacles) > 0 {
		return tx, obstacles
	}
	report, _ := s.tree.Read(folder+"/"+openspec.ArchiveReportFile, disk.MaxParsed) // one that cannot be read stays
	if file := folder + "/" + openspec.ArchiveReportFile; slices.Equal(report.Data, at(archive.Hash, file)) {
		tx.Writes = append(tx.Writes, openspec.Write{Path: file, Before: report.Data, After: at(archive.Parent, tx.Change.Path(openspec.ArchiveReportFile))})
	}
	if receipt, _ := s.tree.Read(folder+"/"+openspec.ReceiptFile, disk.MaxAttachment); receipt.Data != nil {
		tx.Writes = append(tx.Writes, openspec.Write{Path: folder + "/" + openspec.ReceiptFile, Before: receipt.Data})
	}
	if sheet, _ := s.tree.Read(folder+"/"+openspec.ApprovalsFile, disk.MaxParsed); sheet.Data != nil {
		tx.Writes = append(tx.Writes, openspec.Write{Path: folder + "/" + openspec.ApprovalsFile, Before: sheet.Data, After: withoutArchiveTick(sheet)})
	}
	return tx, s.explain(err)
}

// withoutArchiveTick keeps a change that has been brought back from being archived again at once.
func withoutArchiveTick(f disk.File) []byte {
	sheet := phases.ParseSheet(f.Text())
	for i, box := range sheet.Boxes {
		sheet.Boxes[i].Ticked = box.Ticked && box.Label != phases.Approve.On(phases.Archive)
	}
	return saveLike(sheet.String(), f)
}

// reopen makes a change that has been brought back live, unless that would archive it.
// spent are approvals that an editor's buffer must not be able to give again.
func (s *session) reopen(name openspec.Name, spent ...phases.Digest) (Outcome, error) {
	v := s.observe(name)
	v.memory.Used = append(v.memory.Used, spent...)
	v.memory.Live, v.byGit = true, false
	if s.decide(v, phases.Request{}).Archive {
		v.memory.Live, v.memory.Parked = false, true
		s.decide(v, phases.Request{})
	}
	return s.settle(v)
}
