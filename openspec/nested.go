package openspec

import (
	"path"
	"slices"
	"strings"

	"specwatch/openspec/diag"
)

// nestedChanges finds the subfolders that are changes, where a folder under changes/ groups them.
func nestedChanges(files []string) (folders []string) {
	isOwn := func(file string) bool { return path.Dir(file) == "." && !IsGenerated(file) || MayBeDelta(file) }
	opensChange := func(file string) bool { return slices.Contains([]string{MetadataFile, IdeaFile, ProposalFile}, file) }
	if slices.ContainsFunc(files, opensChange) {
		return wholeChangesBelow(files)
	}
	hasOwnFile := slices.ContainsFunc(files, isOwn)
	for _, file := range files {
		above, _, isDelta := strings.Cut(file, "/"+deltaFolder+"/")
		switch {
		case isOwn(file) || IsGenerated(file):
		case isDelta:
			folders = append(folders, above)
		case opensChange(path.Base(file)), !hasOwnFile && IsStandard(file):
			folders = append(folders, path.Dir(file))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// wholeChangesBelow finds those subfolders of a change that are more than a copy of an artifact or two.
func wholeChangesBelow(files []string) (folders []string) {
	for _, file := range files {
		folder := path.Dir(file)
		isItsDelta := func(other string) bool { return strings.HasPrefix(other, folder+"/"+deltaFolder+"/") }
		isWhole := path.Base(file) == MetadataFile || path.Base(file) == ProposalFile && slices.ContainsFunc(files, isItsDelta)
		if isWhole && folder != "." && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// NestedProblem is the error for a change that lies in a subfolder of this one.
func (n Name) NestedProblem(folder string) diag.Problem {
	flat := Name(string(n) + "-" + strings.ReplaceAll(folder, "/", "-"))
	message := "this is a change inside " + string(n) + "/, and changes do not nest"
	return diag.Error(diag.NestedChange, 0, message, "Move it to "+flat.Dir()+".").In(n.Path(folder))
}
