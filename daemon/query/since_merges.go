package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

// merges is a branch's archives and main specs, with the specs as they were at its base.
type merges struct {
	*branch
	old *openspec.Specs
	// all are the archives that concern those specs, oldest first, and fresh the branch's own.
	all, fresh []*merge.Archived
	// differences are those of each spec from its old text.
	differences map[merge.Domain][]merge.Difference
}

// checkMerges gives an item for each new archive, and for each main spec that there is something to say of.
func (b *branch) checkMerges(ctx context.Context, archives []*change.View) ([]Item, error) {
	domains := slices.Clone(b.domains)
	for _, v := range archives {
		domains = append(domains, v.Decision.Merge.Domains...)
	}
	slices.Sort(domains)
	domains = slices.Compact(domains)
	m, err := b.readMerges(ctx, domains)
	if err != nil {
		return nil, err
	}
	var items []Item
	for i, folder := range b.archived {
		problems := slices.Concat(m.skippedGates(folder, archives[i]), m.skippedMerge(folder, archives[i]))
		items = append(items, Item{ID: string(folder), Type: ArchiveItem, Problems: problems})
	}
	for _, item := range faultySpecs(b.Reader) {
		hasMarkers := slices.ContainsFunc(item.Problems, func(p diag.Problem) bool { return p.Code == diag.ConflictMarker })
		if hasMarkers || slices.Contains(domains, merge.Domain(item.ID)) {
			items = append(items, item)
			domains = slices.DeleteFunc(domains, func(domain merge.Domain) bool { return string(domain) == item.ID })
		}
	}
	for _, domain := range domains {
		if problems := m.checkSpec(ctx, domain); len(problems) > 0 {
			items = append(items, Item{ID: string(domain), Type: SpecItem, Problems: problems})
		}
	}
	return items, nil
}

func (b *branch) readMerges(ctx context.Context, domains []merge.Domain) (merges, error) {
	m := merges{branch: b}
	if len(domains) == 0 {
		return m, nil
	}
	var files []string
	for _, domain := range domains {
		files = append(files, openspec.SpecFile(domain))
	}
	old, err := b.TreeAt(ctx, b.base, files)
	if err != nil {
		return m, err
	}
	m.old, m.differences = old.Specs(), map[merge.Domain][]merge.Difference{}
	for _, domain := range domains {
		m.differences[domain] = merge.Differences(m.old.Load(domain).Saved.Text(), m.Specs.Load(domain).Saved.Text())
	}
	m.all, err = b.Archives(domains...)
	m.fresh = slices.DeleteFunc(slices.Clone(m.all), func(a *merge.Archived) bool { return !m.isFresh(a.Folder) })
	return m, err
}

func (m merges) isFresh(folder string) bool {
	return slices.Contains(m.archived, openspec.Name(folder))
}

func (m merges) skippedGates(folder openspec.Name, v *change.View) diag.Problems {
	unpassed := m.UnpassedGates(v)
	if len(unpassed) == 0 {
		return nil
	}
	message := "this was archived without the approval of " + phases.SomeOf(unpassed)
	const fix = "Move it back out of the archive, have it approved, and run specwatch archive."
	return diag.Problems{m.atGateLevel(diag.Error(diag.Bypassed, 0, message, fix)).In(folder.ArchivedDir())}
}

// skippedMerge finds the requirements of an archive that no other has named since, and that the branch has left as they were.
// One that has been merged in other words, by hand or by a model, is not among them.
func (m merges) skippedMerge(folder openspec.Name, v *change.View) (problems diag.Problems) {
	i := slices.IndexFunc(m.all, func(a *merge.Archived) bool { return a.Folder == string(folder) })
	if i < 0 || m.all[i].Receipt != nil || !m.all[i].Time.IsZero() {
		return nil // checkSpec goes by its receipt
	}
	var unmerged []merge.Effect
	for _, e := range v.Decision.Merge.Effects {
		isNamedAgain := slices.ContainsFunc(m.all, func(a *merge.Archived) bool {
			return a != m.all[i] && a.Date >= m.all[i].Date && a.Names(e.Domain, e.Name)
		})
		isAccepted := slices.Contains(m.all[i].Accepted, merge.Subject{Domain: e.Domain, Name: e.Name})
		if !e.Idle && !isNamedAgain && !isAccepted && m.isLeftAsItWas(e) {
			unmerged = append(unmerged, e)
		}
	}
	if len(unmerged) == 0 {
		return nil
	}
	var names []string
	for _, e := range unmerged {
		names = append(names, e.String())
	}
	message := "this was archived without its merge, so the main specs lack: " + phases.SomeOf(names)
	const fix = "Move it back out of the archive, and run specwatch archive."
	return diag.Problems{diag.Error(diag.MergeSkipped, unmerged[0].Line, message, fix).In(unmerged[0].File)}
}

func (m merges) isLeftAsItWas(e merge.Effect) bool {
	differences := m.differences[e.Domain]
	if e.Op == spec.Added {
		// It may have been given another name, or put into another spec.
		isOthers := func(d merge.Difference) bool { return m.isNamedByFresh(e.Domain, d.Name) }
		isUnexplained := func(d merge.Difference) bool { return d.IsNew && d.Name != "" && !isOthers(d) }
		isThere := func(domain merge.Domain) bool {
			return slices.ContainsFunc(m.differences[domain], func(d merge.Difference) bool { return spec.Fold(d.Name) == spec.Fold(e.Name) && !d.IsGone })
		}
		return !slices.ContainsFunc(differences, isUnexplained) && !slices.ContainsFunc(m.domains, isThere)
	}
	return !slices.ContainsFunc(differences, func(d merge.Difference) bool { return d.Name == e.Subject() })
}

func (m merges) isNamedByFresh(domain merge.Domain, name string) bool {
	return slices.ContainsFunc(m.fresh, func(a *merge.Archived) bool { return a.Names(domain, name) })
}

// checkSpec fails a spec that has lost an archive's work on this branch, and names its other edits.
func (m merges) checkSpec(ctx context.Context, domain merge.Domain) (problems diag.Problems) {
	file, archives := openspec.SpecFile(domain), openspec.ByDomain(m.all)(domain)
	older := slices.DeleteFunc(slices.Clone(archives), func(a *merge.Archived) bool { return m.isFresh(a.Folder) })
	undoneBefore := merge.Reapply(m.old, domain, older).Undone
	reported := map[string]bool{}
	for _, undone := range m.undone(domain, archives) {
		if !slices.ContainsFunc(undoneBefore, func(u merge.Undone) bool { return u.Subject == undone.Subject && u.Folder == undone.Folder }) {
			lost := undone.Problem()
			lost.Level, reported[undone.Name] = diag.ErrorLevel, true
			problems = append(problems, lost)
		}
	}
	var byHand []string
	ledger := merge.LedgerOf(older)
	for _, d := range m.differences[domain] {
		adder, wasAdded := ledger.Last(domain, d.Name)
		switch {
		case reported[d.Name] || m.isFromArchive(domain, d):
		case d.Name == "":
			byHand = append(byHand, "text outside the requirements")
		case d.IsGone && wasAdded && m.wasLostInMerge(ctx, file, d.Name):
			message := fmt.Sprintf("a merge has lost %s, which came from %s", diag.Quote(d.Name), adder.Folder)
			problems = append(problems, diag.Error(diag.MergeUndone, 0, message, "Bring it back from "+m.revision+".").In(file))
		default:
			byHand = append(byHand, diag.Quote(d.Name))
		}
	}
	if len(byHand) > 0 && !m.hasUnarchived {
		message := "this was edited by hand, with no archived change for it: " + phases.SomeOf(byHand)
		problems = append(problems, diag.Warning(diag.EditedByHand, 0, message, "").In(file))
	}
	return problems
}

// undone covers a spec that is gone altogether, which Reapply passes over.
func (m merges) undone(domain merge.Domain, archives []*merge.Archived) []merge.Undone {
	if m.Specs.Main(domain).Document != nil {
		return merge.Reapply(m.Specs, domain, archives).Undone
	}
	empty := merge.Rewrite{Domain: domain, After: "## Requirements\n"}
	return merge.Reapply(merge.After(m.Specs, []merge.Rewrite{empty}), domain, archives).Undone
}

// isFromArchive reports whether the branch's archives account for a difference. Where only one has named the requirement, its receipt has the text.
func (m merges) isFromArchive(domain merge.Domain, d merge.Difference) bool {
	naming := slices.DeleteFunc(slices.Clone(m.fresh), func(a *merge.Archived) bool { return !a.Names(domain, d.Name) })
	if d.Name == "" {
		return (d.IsNew || d.IsGone) && len(openspec.ByDomain(m.fresh)(domain)) > 0 || m.isAsArchived(domain)
	}
	if len(naming) != 1 || d.IsGone || m.isAsArchived(domain) {
		return len(naming) > 0
	}
	merged, _ := naming[0].Receipt.For(domain)
	return !slices.ContainsFunc(merged.Steps, func(step merge.Step) bool {
		differs := func(text string, specs *openspec.Specs) bool {
			differences := merge.Differences(text, specs.Load(domain).Saved.Text())
			return slices.ContainsFunc(differences, func(other merge.Difference) bool { return other.Name == d.Name })
		}
		// Where the base is not what the archive found, a merge has joined the two.
		return step.Name == d.Name && step.After != "" && !differs(step.Before, m.old) && differs(step.After, m.Specs)
	})
}

// isAsArchived reports whether the branch's archives, and nothing else, have led from the old text of a spec to the new.
func (m merges) isAsArchived(domain merge.Domain) bool {
	digest := merge.DigestOf(m.old.Load(domain).Saved.Text())
	for _, a := range m.fresh {
		if merged, hasReceipt := a.Receipt.For(domain); hasReceipt && merged.Before == digest {
			digest = merged.After
		}
	}
	return digest == merge.DigestOf(m.Specs.Load(domain).Saved.Text())
}

// wasLostInMerge reports whether HEAD lacks a requirement that no ordinary commit has taken out.
func (m merges) wasLostInMerge(ctx context.Context, file, name string) bool {
	committed, _, readErr := m.Clone.Committed(ctx, file)
	wasTakenOut, logErr := m.Clone.HasCommitTouching(ctx, m.base, file, name)
	return readErr == nil && logErr == nil && !wasTakenOut && !strings.Contains(string(committed), name)
}

func (b *branch) judgedArchives(archives []*change.View) (all []Judged) {
	for i, folder := range b.archived {
		judged := Judged{Name: folder, IsArchived: true}
		recorded, _ := evidence.Parse(archives[i].Change.Files[openspec.EvidenceFile].Text()) // a damaged one shows nothing
		if judged.Waivers = recorded.Waivers; recorded.Links != nil {
			judged.Scenarios = recorded.Links.Scenarios
		}
		for _, merged := range b.Tree.Receipt(folder).Specs {
			for _, step := range merged.Steps {
				judged.Merge = append(judged.Merge, merge.Effect{Domain: merged.Domain, Op: step.Op, Name: step.Name, From: step.From}.String())
				judged.Diff += diffOf(openspec.SpecFile(merged.Domain), endLine(step.Before), endLine(step.After)).Unified
			}
		}
		all = append(all, judged)
	}
	return all
}

func endLine(text string) string { return strings.TrimPrefix(text+"\n", "\n") }
