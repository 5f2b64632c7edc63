package openspec

import (
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
)

// Archived is a file in the archived folder of this name.
func (n Name) Archived(file string) string { return n.ArchivedDir() + "/" + file }

// ArchivedDir is the archived folder of this name.
func (n Name) ArchivedDir() string { return ArchiveDir + "/" + string(n) }

// FindArchived finds the folder of a change's latest archive, by the change's name or the folder's.
func (t *Tree) FindArchived(name Name) (Name, bool) {
	folders, _ := t.Archives() // an archive that cannot be listed has no such change
	if date, _ := SplitDate(name); date != "" && slices.Contains(folders, name) {
		return name, true
	}
	var latest, lookalike *merge.Archived
	for _, folder := range folders {
		date, own := SplitDate(folder)
		if own != name && !isNumbered(own, name) {
			continue
		}
		receipt := t.Receipt(folder)
		found := &merge.Archived{Folder: string(folder), Date: date, Time: receipt.ArchivedAt}
		_, recorded := SplitDate(receipt.Change)
		isIt := recorded == name || recorded == "" && own == name
		if isIt && (latest == nil || found.Compare(latest) >= 0) {
			latest = found
		} else if own == name {
			lookalike = found
		}
	}
	for _, found := range []*merge.Archived{latest, lookalike} {
		if found != nil {
			return Name(found.Folder), true
		}
	}
	return "", false
}

// isNumbered reports whether a name is another with a number after it.
func isNumbered(name, other Name) bool {
	number, ok := strings.CutPrefix(string(name), string(other)+"-")
	_, err := strconv.Atoi(number)
	return ok && err == nil
}

// NameOf is the name that an archived change had.
func (t *Tree) NameOf(folder Name) Name {
	if recorded := t.Receipt(folder).Change; recorded != "" {
		return recorded
	}
	_, name := SplitDate(folder)
	return name
}

// ArchiveIndex remembers which domains each archived change may concern, so that a
// process which runs for long looks into each folder once. The zero value is empty.
type ArchiveIndex struct {
	mu    sync.Mutex
	reach map[Name]reach
}

// concerning keeps those of some folders that may have a delta for the domains.
func (x *ArchiveIndex) concerning(t *Tree, folders []Name, wanted Among) []Name {
	return x.keep(t, folders, wanted.mayInclude)
}

// NotOnlyFor leaves out those of some folders whose deltas are all for the others, and none for the wanted domains.
func (x *ArchiveIndex) NotOnlyFor(t *Tree, folders []Name, wanted, others Among) []Name {
	return x.keep(t, folders, func(r reach) bool {
		return wanted.mayInclude(r) || slices.ContainsFunc(r.tops, func(top string) bool { return !others.whole[top] })
	})
}

func (x *ArchiveIndex) keep(t *Tree, folders []Name, isWanted func(reach) bool) []Name {
	x.mu.Lock()
	defer x.mu.Unlock()
	unknown := slices.DeleteFunc(slices.Clone(folders), func(folder Name) bool {
		_, known := x.reach[folder]
		return known
	})
	if x.reach == nil {
		x.reach = make(map[Name]reach, len(folders))
	}
	for i, r := range Each(unknown, func(folder Name) reach { return t.reachOf(folder.ArchivedDir()) }) {
		x.reach[unknown[i]] = r
	}
	concerned := slices.DeleteFunc(slices.Clone(folders), func(folder Name) bool { return !isWanted(x.reach[folder]) })
	// A change of today may yet be unarchived, edited and archived again under the same name.
	today := time.Now().Format(time.DateOnly)
	for _, folder := range unknown {
		if date, _ := SplitDate(folder); date == "" || date >= today {
			delete(x.reach, folder)
		}
	}
	return concerned
}

// Fill looks into every archived folder, so that later questions need not.
func (x *ArchiveIndex) Fill(t *Tree) {
	folders, _ := t.Archives() // whoever needs them reports it
	x.concerning(t, folders, Among{})
}

// ReadArchives reads those of some archived changes that concern some domains, oldest first.
// Only their deltas for those domains are read.
func (t *Tree) ReadArchives(index *ArchiveIndex, folders []Name, wanted Among) []*merge.Archived {
	if wanted.top != nil {
		folders = index.concerning(t, folders, wanted)
	}
	archives := Each(folders, func(folder Name) *merge.Archived { return t.readArchive(folder, wanted) })
	archives = slices.DeleteFunc(archives, func(a *merge.Archived) bool { return a == nil })
	slices.SortStableFunc(archives, (*merge.Archived).Compare)
	return archives
}

// readArchive gives nil for a change that names no requirement of the domains.
func (t *Tree) readArchive(folder Name, wanted Among) *merge.Archived {
	date, _ := SplitDate(folder)
	a := &merge.Archived{Folder: string(folder), Date: date}
	entries, _ := t.List(folder.ArchivedDir()) // one that cannot be listed says nothing
	a.Read(t.readDeltas(folder.ArchivedDir(), entries, wanted))
	if len(a.Mentions) == 0 {
		return nil
	}
	if lists(entries, ReceiptFile) || lists(entries, ArchiveReportFile) {
		receipt := t.Receipt(folder)
		a.Time, a.Receipt, a.Accepted = receipt.ArchivedAt, receipt.Specs, receipt.Accepted
	}
	if lists(entries, BaseFile) {
		f, _ := t.Read(folder.Archived(BaseFile), disk.MaxParsed)
		a.Base, _ = DecodeBase(f.Text()) // a damaged one is no evidence
	}
	return a
}

// ByDomain sorts archives by the domains that they may concern, keeping their order.
func ByDomain(archives []*merge.Archived) func(merge.Domain) []*merge.Archived {
	byKey := map[string][]*merge.Archived{}
	for _, a := range archives {
		keys := map[string]bool{}
		for _, m := range a.Mentions {
			keys[domainKey(string(m.Domain))] = true
		}
		if keys[""] {
			keys = map[string]bool{"": true} // a delta whose place names no domain may be for any
		}
		for key := range keys {
			byKey[key] = append(byKey[key], a)
		}
	}
	return func(domain merge.Domain) []*merge.Archived {
		found := slices.Concat(byKey[domainKey(string(domain))], byKey[""])
		slices.SortStableFunc(found, (*merge.Archived).Compare)
		return found
	}
}

// Reapplied is a main spec that has lost a merge, with the text that has it again.
type Reapplied struct {
	Spec Loaded
	merge.Reapplied
}

// FindUndone finds the main specs that are back to how they were before one of some archives.
// The receipts alone rule out each spec that nobody has edited since.
func (t *Tree) FindUndone(index *ArchiveIndex, specs *Specs, folders []Name) []Reapplied {
	receipts := Each(folders, func(folder Name) *merge.Archived {
		receipt, _ := t.readReceipt(folder)
		date, _ := SplitDate(folder)
		return &merge.Archived{Date: date, Time: receipt.ArchivedAt, Receipt: receipt.Specs}
	})
	slices.SortStableFunc(receipts, (*merge.Archived).Compare)
	edited := specs.editedSince(receipts)
	if len(edited) == 0 {
		return nil
	}
	return specs.reapply(edited, t.ReadArchives(index, folders, AmongDomains(edited...)))
}

// Undone is FindUndone for archives that have been read.
func (s *Specs) Undone(archives []*merge.Archived) []Reapplied {
	return s.reapply(s.editedSince(archives), archives)
}

// editedSince lists the specs that have been edited after one of the archives merged into them.
func (s *Specs) editedSince(archives []*merge.Archived) []merge.Domain {
	byDomain := map[merge.Domain][]*merge.Archived{}
	for _, a := range archives {
		for _, merged := range a.Receipt {
			byDomain[merged.Domain] = append(byDomain[merged.Domain], a)
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(byDomain)), func(domain merge.Domain) bool {
		if !domain.Valid() {
			return true
		}
		f, _ := s.tree.Read(SpecFile(domain), disk.MaxParsed) // validate reports one that cannot be read
		return f.Data == nil || merge.Intact(domain, f.Text(), byDomain[domain])
	})
}

func (s *Specs) reapply(domains []merge.Domain, archives []*merge.Archived) []Reapplied {
	concerning := ByDomain(archives)
	found := Each(domains, func(domain merge.Domain) Reapplied {
		return Reapplied{s.Load(domain), merge.Reapply(s, domain, concerning(domain))}
	})
	return slices.DeleteFunc(found, func(r Reapplied) bool { return len(r.Undone) == 0 })
}

func lists(entries []fs.DirEntry, name string) bool {
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
}
