package store

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// lineage has, for each file of a folder, the hashes of the versions that it has had at a change of store.
type lineage map[string][]string

func (l lineage) had(file string, data []byte) bool { return slices.Contains(l[file], hashOf(data)) }

func (l lineage) add(file string, hashes ...string) {
	l[file] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(l[file], hashes))))
}

// side is the source or the target of a migration.
type side struct {
	*openspec.Tree
	lineage lineage
	// private are the files, by their path below openspec/, that must not leave the folder.
	private map[string]bool
}

// copyTree copies a tree to another folder, adds to both lineages, and loses no
// text. A file there gives way only to one that descends from it; else both are kept.
func copyTree(from, to side) (problems diag.Problems, err error) {
	each := func(tree *openspec.Tree, do func(file string, f disk.File, unreadable error)) {
		tree.Visit(openspec.Dir, func(name string, _ fs.DirEntry) {
			if file := path.Join(openspec.Dir, name); err == nil {
				f, unreadable := tree.Read(file, disk.MaxAttachment)
				do(file, f, unreadable)
			}
		})
	}
	keep := func(file string, data []byte, why string) {
		var problem diag.Problem
		problem, err = keepBoth(to.Tree, file, data, why)
		problems = append(problems, problem)
	}
	active, err := to.Changes()
	each(to.Tree, func(file string, f disk.File, _ error) {
		// A change that is gone as a whole is for the caller to report.
		name := changeOf(file)
		if f.Data == nil || from.Exists(file) || !from.lineage.had(file, f.Data) || to.Has(name) && !from.Has(name) || openspec.IsOtherVersion(file) {
			return
		}
		if keep(file, f.Data, file+" was deleted in the other store"); err == nil {
			err = to.Swap(file, f.Data, nil)
		}
	})
	each(from.Tree, func(file string, f disk.File, unreadable error) {
		if unreadable != nil {
			problem := disk.Unreadable(file, unreadable)
			problem.Level, problem.Message = diag.WarningLevel, "this was not carried over: "+problem.Message
			problems = append(problems, problem)
		}
		if f.Data == nil || from.private[strings.TrimPrefix(file, openspec.Dir+"/")] {
			return
		}
		switch there, _ := to.Read(file, disk.MaxAttachment); {
		case there.Data != nil && bytes.Equal(there.Data, f.Data):
		case !to.Exists(file) && to.lineage.had(file, f.Data) && slices.Contains(active, changeOf(file)):
			keep(file, f.Data, file+" was deleted in this store")
		case !to.Exists(file) || there.Data != nil && from.lineage.had(file, there.Data):
			err = to.Write(file, f.Data)
		case to.lineage.had(file, f.Data): // only the other side has changed
		default:
			keep(file, f.Data, "both stores have changed "+file)
		}
		from.lineage.add(file, hashOf(f.Data))
		to.lineage.add(file, from.lineage[file]...)
	})
	return problems, err
}

// changeOf is the folder below changes/ that a file lies in, or "".
func changeOf(file string) openspec.Name {
	rest, inside := strings.CutPrefix(file, openspec.ChangesDir+"/")
	if name, _, _ := strings.Cut(rest, "/"); inside {
		return openspec.Name(name)
	}
	return ""
}
