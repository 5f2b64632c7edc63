package openspec

import (
	"path"
	"slices"
	"strings"

	"specwatch/openspec/diag"
)

// nestedChanges finds the subfolders that are changes, where a folder under changes/ only groups them.
func nestedChanges(files []string) (folders []string) {
	isOwn := func(file string) bool { return path.Dir(file) == "." && !IsGenerated(file) || MayBeDelta(file) }
	opensChange := func(file string) bool { return slices.Contains([]string{MetadataFile, IdeaFile, ProposalFile}, file) }
	if slices.ContainsFunc(files, opensChange) {
		return nil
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

// NestedProblem is the error for a change that lies in a subfolder of this one.
func (n Name) NestedProblem(folder string) diag.Problem {
	flat := Name(string(n) + "-" + strings.ReplaceAll(folder, "/", "-"))
	message := "this is a change inside " + string(n) + "/, and changes do not nest"
	return diag.Error(diag.NestedChange, 0, message, "Move it to "+flat.Dir()+".").In(n.Path(folder))
}
