package query

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// branch is what HEAD and the work tree have done since they left a revision.
type branch struct {
	*change.Reader
	revision string
	base     clone.Commit
	// rules are the revision's config. gateLevel is how grave it is to fail a gate.
	rules     openspec.Config
	gateLevel diag.Level

	// code are the project's files outside openspec/ that have been touched, and changes and domains those whose files have.
	code    []string
	changes map[openspec.Name]bool
	domains []merge.Domain
	// archived are the folders that are new in the archive, and reopened the older ones that have been edited.
	archived, reopened []openspec.Name
	// oldArchives are the folders that the base has, and hasUnarchived is set where one of them is gone.
	oldArchives   []string
	hasUnarchived bool
}

func checkSince(ctx context.Context, r *change.Reader, revision string) (Verdict, error) {
	b, err := readBranch(ctx, r, revision)
	if err != nil {
		return Verdict{}, err
	}
	views, all, err := checkChanges(ctx, r)
	if err != nil {
		return Verdict{}, err
	}
	items := configItem(r, nil)
	var judged []*change.View
	for i, v := range views {
		if b.changes[v.Change.Name] {
			all[i].Problems = append(all[i].Problems, b.unapprovedCode(v)...)
			items, judged = append(items, all[i]), append(judged, v)
		} else if b.hasUndermined(v) {
			items, b.changes[v.Change.Name] = append(items, all[i]), true
		}
	}
	archives := openspec.Each(b.archived, func(folder openspec.Name) *change.View { return r.LoadArchived(ctx, folder) })
	merges, err := b.checkMerges(ctx, archives)
	items = slices.Concat(items, merges, b.uncoveredCode(ctx, judged, archives), b.otherFaults(all))

	verdict := verdictOn(r, judged, items)
	active := verdict.Changes
	verdict.Changes = func() []Judged { return append(active(), b.judgedArchives(archives)...) }
	return verdict, err
}

func readBranch(ctx context.Context, r *change.Reader, revision string) (*branch, error) {
	if r.Shared.ID != "" {
		message := "--since judges a branch of the repository that has the changes, and they are in the store " + string(r.Shared.ID)
		return nil, diag.Error(diag.Usage, 0, message, "Run it in "+r.Files+".")
	}
	if r.Clone == nil {
		return nil, diag.Error(diag.GitFailed, 0, "--since needs "+openspec.Dir+"/ to be in a git clone", "")
	}
	tip, base, err := r.Clone.Fork(ctx, revision)
	if err != nil {
		return nil, explainFork(r.Clone, revision, err)
	}
	b := &branch{Reader: r, revision: revision, base: base, gateLevel: diag.WarningLevel, changes: map[openspec.Name]bool{}}
	b.rules, err = r.JudgeBy(ctx, tip)
	if err != nil {
		return nil, err
	}
	usesGates, err := b.usesGates(ctx, tip)
	if err != nil {
		return nil, err
	}
	if usesGates {
		b.gateLevel = diag.ErrorLevel
	}
	return b, b.readTouched(ctx)
}

func explainFork(c *clone.Clone, revision string, err error) error {
	const deepen = "Run git fetch --unshallow, and fetch that branch. In GitHub Actions set fetch-depth: 0, and in GitLab GIT_DEPTH: 0."
	isUnknown := errors.Is(err, clone.ErrUnknownRevision)
	switch {
	case !isUnknown && !errors.Is(err, clone.ErrNoCommonCommit):
		return err
	case c.IsShallow():
		return diag.Error(diag.Shallow, 0, "this clone is too shallow to compare with "+diag.Quote(revision), deepen)
	case isUnknown:
		return diag.Error(diag.UnknownCommit, 0, "git knows no commit "+diag.Quote(revision), "Fetch it, and name it as git does, such as origin/main.")
	}
	return diag.Error(diag.UnknownCommit, 0, diag.Quote(revision)+" has no commit in common with HEAD", "Name the branch that this one will be merged into.")
}

// usesGates reports whether a commit has settings of ours, or any approvals.md. A config that cannot be read may have them.
func (b *branch) usesGates(ctx context.Context, tip clone.Commit) (bool, error) {
	if b.rules.HasOwnKey {
		return true, nil
	}
	files, err := b.Clone.FilesAt(ctx, tip, openspec.ChangesDir)
	return slices.ContainsFunc(files, func(file string) bool { return path.Base(file) == openspec.ApprovalsFile }), err
}

// readTouched sorts the files that differ from the base. Of untracked ones, only those in openspec/ count, as CI leaves others about.
func (b *branch) readTouched(ctx context.Context) error {
	files, diffErr := b.Clone.ChangedSince(ctx, b.base)
	uncommitted, statusErr := b.Clone.Dirty(ctx, []string{openspec.Dir})
	var listErr error
	b.oldArchives, listErr = b.Clone.FoldersAt(ctx, b.base, openspec.ArchiveDir)
	folders := map[openspec.Name]bool{}
	for _, file := range slices.AppendSeq(files, maps.Keys(uncommitted)) {
		if folder, _, isIn := cutFolder(file, openspec.ArchiveDir); isIn {
			folders[folder] = folders[folder] || !slices.Contains(b.oldArchives, string(folder)) || path.Base(file) != openspec.ReceiptFile
		} else if name, rest, isIn := cutFolder(file, openspec.ChangesDir); isIn {
			b.changes[name] = b.changes[name] || rest != openspec.BaseFile // another change's archive writes that
		} else if domain, isSpec := strings.CutPrefix(path.Dir(file), openspec.SpecsDir+"/"); isSpec && path.Base(file) == "spec.md" {
			b.domains = append(b.domains, merge.Domain(domain))
		} else if !strings.HasPrefix(file, openspec.Dir+"/") {
			b.code = append(b.code, file)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		switch {
		case !b.Tree.Exists(folder.ArchivedDir()):
			b.hasUnarchived = true
		case !folders[folder]:
		case slices.Contains(b.oldArchives, string(folder)):
			b.reopened = append(b.reopened, folder)
		default:
			b.archived = append(b.archived, folder)
		}
	}
	slices.Sort(b.domains)
	b.domains = slices.Compact(b.domains)
	return errors.Join(diffErr, statusErr, listErr)
}

// cutFolder gives the folder directly below dir that holds a file, and the file's path in it.
func cutFolder(file, dir string) (folder openspec.Name, rest string, isIn bool) {
	below, isBelow := strings.CutPrefix(file, dir+"/")
	name, rest, hasFolder := strings.Cut(below, "/")
	return openspec.Name(name), rest, isBelow && hasFolder && openspec.Name(name).Valid()
}

// atGateLevel makes a problem a warning in a project that does not use the gates yet.
func (b *branch) atGateLevel(p diag.Problem) diag.Problem {
	p.Level = b.gateLevel
	return p
}

// hasUndermined reports whether the branch has deleted a change, and one that it has not touched now lacks something to build on.
func (b *branch) hasUndermined(v *change.View) bool {
	lacksChange := slices.ContainsFunc(v.Decision.Invalid, func(p diag.Problem) bool { return p.Code == diag.UnknownDependency })
	if !lacksChange && len(v.Decision.Merge.Absent) == 0 {
		return false
	}
	for name := range b.changes {
		if _, isArchived := b.Tree.FindArchived(name); !isArchived && !b.Tree.Has(name) {
			return true
		}
	}
	return false
}

// unapprovedCode says why a change does not yet allow the code that comes with it.
func (b *branch) unapprovedCode(v *change.View) (problems diag.Problems) {
	if len(b.code) == 0 {
		return nil
	}
	for _, objection := range v.Decision.Objections(v.Graph) {
		objection.Message = "code comes with this change (" + phases.SomeOf(b.code) + "), but " + objection.Message
		problems = append(problems, b.atGateLevel(objection).In(v.Change.Name.Path(objection.File)))
	}
	return problems
}

// uncoveredCode fails the code that the rules want a change for, if there is none.
func (b *branch) uncoveredCode(ctx context.Context, active, archived []*change.View) []Item {
	files := slices.DeleteFunc(slices.Clone(b.code), func(file string) bool { return !b.rules.RequiresChange(file) })
	mayHaveCode := func(v *change.View) bool { return !v.Graph.OnlyDescribes }
	if len(files) == 0 || slices.ContainsFunc(active, mayHaveCode) || slices.ContainsFunc(b.withoutCopies(ctx, archived), mayHaveCode) {
		return nil
	}
	message := "specwatch.require_change wants a change for this code, and none comes with it: " + phases.SomeOf(files)
	problem := diag.Error(diag.NoChange, 0, message, "Add one; specwatch new NAME --fix TEXT is the shortest.").In(files[0])
	return []Item{{ID: "with no change", Type: CodeItem, Problems: diag.Problems{problem}}}
}

// withoutCopies leaves out the archives that are only old ones under a new name: they have the same receipt, with its time.
func (b *branch) withoutCopies(ctx context.Context, archived []*change.View) []*change.View {
	if len(archived) == 0 {
		return nil
	}
	var wanted []clone.Version
	for _, folder := range b.oldArchives {
		wanted = append(wanted, clone.Version{Revision: string(b.base), Path: openspec.Name(folder).Archived(openspec.ReceiptFile)})
	}
	old, _ := b.Clone.Versions(ctx, wanted) // git has just read that commit
	isOld := map[string]bool{}
	for _, data := range old {
		isOld[spec.Normalize(disk.Decode(data))] = true
	}
	return slices.DeleteFunc(slices.Clone(archived), func(v *change.View) bool {
		receipt, _ := b.Tree.Read(v.Change.Name.Path(openspec.ReceiptFile), disk.MaxAttachment) // with none, it is no copy
		return receipt.Data != nil && isOld[spec.Normalize(receipt.Text())]
	})
}

// otherFaults names, in one warning, what plain check would fail and this branch has not touched.
func (b *branch) otherFaults(changes []Item) []Item {
	var names []string
	for _, item := range changes {
		isOfConfig := func(p diag.Problem) bool { return slices.Contains(b.Config.Problems, p) }
		if !b.changes[openspec.Name(item.ID)] && slices.DeleteFunc(slices.Clone(item.Problems), isOfConfig).Block() {
			names = append(names, item.ID)
		}
	}
	var problems diag.Problems
	if len(names) > 0 {
		message := "these changes have errors, and this branch has not touched them: " + phases.SomeOf(names)
		problems = append(problems, diag.Warning(diag.Elsewhere, 0, message, "specwatch check shows them."))
	}
	if b.rules.Problems.Block() {
		message := fmt.Sprintf("the config of %s has errors, so some of its rules may not apply", diag.Quote(b.revision))
		problems = append(problems, diag.Warning(diag.BadConfig, 0, message, ""))
	}
	if len(b.reopened) > 0 {
		message := "these were archived before this branch, so edits of them do not reach the main specs: " + phases.SomeOf(b.reopened)
		problems = append(problems, diag.Warning(diag.EditedSince, 0, message, "Put what is to change in a new change."))
	}
	for _, folder := range b.reopened {
		problems = append(problems, b.lateRevisions(folder)...)
	}
	if len(problems) == 0 {
		return nil
	}
	return []Item{{ID: openspec.Dir, Type: ProjectItem, Problems: problems}}
}

// lateRevisions are those that were asked for on one branch while another archived the change.
func (b *branch) lateRevisions(folder openspec.Name) (problems diag.Problems) {
	file, _ := b.Tree.Read(folder.Archived(openspec.ApprovalsFile), disk.MaxParsed) // one that cannot be read asks for nothing
	for _, box := range approvals.Parse(file.Text()).Boxes {
		if box.Ticked && box.Verb == approvals.Revise {
			message := "a revision of " + box.Subject + " has been asked for, but the change is archived: " + diag.Quote(box.Note())
			warning := diag.Warning(diag.RevisionRequested, box.Source.Number, message, "Take it up in a new change.")
			problems = append(problems, warning.In(folder.Archived(openspec.ApprovalsFile)))
		}
	}
	return problems
}
