package project

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"specwatch/gitstore"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Archive merges a change and moves it, or refuses and changes nothing. It runs
// the build and test commands first, unless they have passed on the code as it is.
func (p *Project) Archive(ctx context.Context, change string, request phases.Request) (Outcome, error) {
	if err := p.User.personOnly("archive a change"); err != nil {
		return Outcome{}, err
	}
	return p.verified(ctx, func() (Outcome, error) {
		return write(p, func(s *session) (Outcome, error) {
			name, err := s.named(change)
			if r := s.recovered; err != nil && r != nil && string(r.Change) == change {
				return *r, nil
			} else if err != nil {
				return Outcome{}, err
			}
			return s.reconcile(name, &order{request, true})
		})
	})
}

func (s *session) archive(v *view) (Outcome, error) {
	name, now := v.change.Name, time.Now()
	tx := openspec.Transaction{Change: name, From: name.Dir(), To: s.tree.ArchiveFolder(name, now)}
	moved := v.Merge.MovedTo(tx.To)
	for _, r := range moved.Rewrites {
		tx.Writes = append(tx.Writes, s.specs.Load(r.Domain).Becomes(r.After))
	}
	// The history gets the specs as they are first, which is what unarchive goes back to.
	recorded, err := s.recordChange(v, v.found(), tx.Writes...)
	if err != nil {
		return Outcome{}, err
	}
	// The others' bases come first: they must be on disk before the texts that they hold are gone.
	tx.Writes = append(s.basesOf(v), tx.Writes...)
	v.Sheet.Next, v.Sheet.Messages = "nothing; this change is archived.", nil
	own := v.change.Files[openspec.ArchiveReportFile]
	report := strings.TrimLeft(spec.Normalize(own.Text())+"\n\n", "\n") + s.report(v, now)
	tx.Writes = append(append(tx.Writes, v.generate()...),
		openspec.Write{Path: name.Path(openspec.ArchiveReportFile), Before: own.Data, After: saveLike(report, own)})
	receipt := openspec.Receipt{Change: name, ArchivedAt: now.Truncate(time.Millisecond), Specs: moved.Receipt()}
	stale, err := s.tree.Read(name.Path(openspec.ReceiptFile), disk.MaxAttachment)
	if err != nil {
		return Outcome{}, err
	}
	tx.Writes = append(tx.Writes, openspec.Write{Path: name.Path(openspec.ReceiptFile), Before: stale.Data, After: receipt.Encode()})

	outcome := Outcome{Change: name, Archived: tx.To, Effects: v.Merge.Effects, Warnings: v.Invalid, Moments: []Moment{{openspec.OnArchive, phases.Archive}}}
	var summary []string
	for _, e := range v.Events {
		outcome.Events, summary = append(outcome.Events, e.Text), append(summary, e.Text)
	}
	if len(outcome.Events) == 0 {
		outcome.Events = recorded.events
	}
	for _, e := range v.Merge.Effects {
		summary = append(summary, e.String())
	}
	for _, waiver := range v.Waived {
		summary = append(summary, "waived: "+waiver)
		outcome.Warnings = append(outcome.Warnings, diag.Warning(diag.Waived, 0, "waived with --force: "+waiver, ""))
	}
	tx.Summary = strings.Join(summary, "\n")
	return outcome, s.journal().Run(tx)
}

// found are the events that a person's own save of approvals.md holds.
func (v *view) found() []phases.Event {
	ticks := ticksOf(v.change.Files[openspec.ApprovalsFile].Data)
	return slices.DeleteFunc(slices.Clone(v.Events), func(e phases.Event) bool {
		return !slices.ContainsFunc(ticks, func(t phases.Tick) bool { return t.String() == e.Text })
	})
}

// basesOf records, for each other change that names the same requirements,
// what it was written against. That is how parallel changes work with no daemon.
func (s *session) basesOf(v *view) []openspec.Write {
	var writes []openspec.Write
	for _, other := range s.neighbours(v) {
		file := other.change.Name.Path(openspec.BaseFile)
		base := other.Merge.Base.Following(v.Merge.Effects)
		if !slices.Equal(base, other.filed) && base.Concerns(v.Merge.Effects) &&
			!slices.ContainsFunc(other.change.Problems, func(p diag.Problem) bool { return p.File == file }) {
			writes = append(writes, openspec.Write{Path: file, Before: other.change.Files[openspec.BaseFile].Data, After: openspec.EncodeBase(base)})
		}
	}
	return writes
}

func (s *session) journal() openspec.Journal {
	return openspec.Journal{Tree: s.tree, State: s.state, Commit: func(tx openspec.Transaction) error {
		edit := history.Edit{Folders: map[string]history.Files{tx.From: nil, tx.To: s.tree.Contents(tx.To)}, Files: history.Files{}}
		paths := []string{tx.From, tx.To}
		for _, dir := range paths {
			s.dropIgnored(dir, edit.Folders[tx.To], openspec.IsStandard)
		}
		for _, w := range tx.Writes {
			if w.Domain != "" {
				// Not the file, which an editor's stale buffer may have overwritten already.
				edit.Files[w.Path], paths = w.After, append(paths, w.Path)
			}
		}
		subject := archiveSubject
		if path.Dir(tx.To) != openspec.ArchiveDir {
			subject = "unarchive"
		}
		m := message(tx.Change, subject, tx.Summary, s.identity().Name, phases.Archive)
		m.Trailers = append(m.Trailers, gitstore.Trailer{Key: folderTrailer, Value: tx.To})
		hash, err := s.commit(m, edit)
		if err == nil && hash == "" {
			err = s.syncHistory()
		}
		if err != nil {
			return err
		}
		s.publish(m, paths...)
		s.rereadSpecs()
		return s.state.Delete(MemoryFile(tx.Change))
	}}
}

const archiveSubject = "archive"

// recover readies a session for writing, and finishes an archive that a dead process left half done.
func (s *session) recover() error {
	disk.FailAfterReadError(slices.Concat(s.config.Problems, s.settings().Problems), &s.tree.Disk, &s.state)
	var outcome Outcome
	tx, problems, err := s.journal().Recover()
	if tx == nil || err != nil {
		return err
	}
	for _, p := range problems {
		p.Level, p.Fix = diag.WarningLevel, "The edit in the spec was kept; compare it with "+tx.To+"."
		outcome.Warnings = append(outcome.Warnings, p)
	}
	outcome.Change, outcome.Archived, outcome.Events = tx.Change, tx.To, []string{"finished the interrupted move of " + string(tx.Change) + " to " + tx.To}
	s.recovered = &outcome
	s.notice(outcome)
	return nil
}
