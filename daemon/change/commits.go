package change

import (
	"path"

	"specwatch/gitstore/history"
	"specwatch/openspec"
)

// CommitsOf gives the newest commits of one change, and not those of another that has had its name. folder is
// where the change is in the archive, or "" if it is not. With no name, it gives those of all. most is 0 for no limit.
func (r *Reader) CommitsOf(name, folder openspec.Name, most int) (commits []history.Commit, err error) {
	// An archive that specwatch did not make has no commit. It then owns what no other change does.
	isOurs := folder == "" || !r.Tree.HasReceipt(folder)
	wasUnarchived := false
	for commit, err := range r.History.Log() {
		if err != nil {
			return nil, ExplainHistoryError(err)
		}
		if name != "" && commit.Message.Trailer(ChangeTrailer) != string(name) {
			continue
		}
		switch movedTo := commit.Message.Trailer(folderTrailer); {
		case name == "" || movedTo == "":
		case path.Dir(movedTo) != openspec.ArchiveDir:
			wasUnarchived = true
		case wasUnarchived:
			wasUnarchived = false
		case isOurs:
			return commits, nil
		default:
			isOurs = movedTo == folder.ArchivedDir()
		}
		if isOurs {
			commits = append(commits, commit)
		}
		if most > 0 && len(commits) == most {
			break
		}
	}
	return commits, nil
}
