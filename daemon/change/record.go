package change

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"specwatch/gitstore"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/phases"
)

// The trailers of a commit.
const (
	ChangeTrailer = "Change"
	PhaseTrailer  = "Phase"
	ActorTrailer  = "Actor"
	// folderTrailer is where an archive or unarchive moved the change.
	folderTrailer = "Folder"
)

func changeMessage(name openspec.Name, subject, body, actor string, touched ...phases.ID) gitstore.Message {
	trailers := []gitstore.Trailer{{Key: ChangeTrailer, Value: string(name)}}
	for _, id := range touched {
		trailer := gitstore.Trailer{Key: PhaseTrailer, Value: string(id)}
		if id != "" && !slices.Contains(trailers, trailer) {
			trailers = append(trailers, trailer)
		}
	}
	trailers = append(trailers, gitstore.Trailer{Key: ActorTrailer, Value: actor})
	return gitstore.Message{Subject: string(name) + ": " + subject, Body: body, Trailers: trailers}
}

// unignoredContents is what the history is to keep of a change: all but the files that git ignores. The
// workflow's own files are always kept, and git is asked only about others that the history lacks.
func (r *Reader) unignoredContents(ctx context.Context, v *View) history.Files {
	contents := r.Tree.ChangeContents(v.Change)
	extras := slices.DeleteFunc(slices.Collect(maps.Keys(contents)), v.isWorkflowFile)
	if r.Clone == nil || len(extras) == 0 {
		return contents
	}
	dir := v.Change.Name.Dir()
	if differences, err := r.History.Changed(folderEdit(dir, contents)); err == nil {
		differs := map[string]bool{}
		for _, d := range differences {
			differs[v.Change.Local(d.Path)] = true
		}
		extras = slices.DeleteFunc(extras, func(file string) bool { return !differs[file] })
	}
	return without(contents, r.PrivateFiles(ctx, dir, extras))
}

func without(contents history.Files, private map[string]bool) history.Files {
	maps.DeleteFunc(contents, func(file string, _ []byte) bool { return private[file] })
	return contents
}

// isWorkflowFile reports whether a file of the change is one that a phase, or specwatch itself, reads or writes.
func (v *View) isWorkflowFile(file string) bool {
	if openspec.IsStandard(file) {
		return true
	}
	return slices.ContainsFunc(v.Graph.Nodes, func(n phases.Node) bool { return slices.Contains(n.Files(v.Change), file) })
}

// folderEdit gives a folder of the history these contents. With none, it removes the folder.
func folderEdit(dir string, contents history.Files) history.Edit {
	return history.Edit{Folders: map[string]history.Files{dir: contents}, Files: history.Files{}}
}

// record is what recordChange has done. It has no commit if the history had the files already.
type record struct {
	commit  history.Hash
	message gitstore.Message
	events  []string
}

// recordChange commits a change's folder, and some main specs as they are before being written.
func (w *writer) recordChange(v *View, contents history.Files, events []phases.Event, specs ...openspec.Write) (record, error) {
	if err := w.Tree.ReadFailure(); err != nil {
		return record{}, err
	}
	edit := folderEdit(v.Change.Name.Dir(), contents)
	for _, write := range specs {
		edit.Files[write.Path] = write.Before
	}
	differences, err := w.History.Changed(edit)
	if err != nil {
		return record{}, ExplainHistoryError(err)
	}
	if err := w.syncGenerated(v.Change, differences, len(events) > 0); err != nil {
		return record{}, err
	}
	r := v.describeStep(differences, events, v.edits.actor(w.identity.Name, events))
	switch {
	case len(differences) > 0:
		r.commit, err = w.commit(r.message, edit)
	case len(events) > 0:
		err = w.syncHistory()
	default:
		err = w.syncParentDirs()
	}
	return r, err
}

// describeStep words a commit: "x: update design.md, approve specs".
func (v *View) describeStep(differences []history.Difference, events []phases.Event, actor string) record {
	// Generated files and main specs are named only where there is nothing else to say.
	named := slices.DeleteFunc(slices.Clone(differences), func(d history.Difference) bool {
		file := v.Change.Local(d.Path)
		return openspec.IsGenerated(file) || file == d.Path
	})
	if len(named) == 0 && len(events) == 0 {
		named = differences
	}
	var touched []phases.ID
	for _, d := range named {
		touched = append(touched, v.phaseOf(v.Change.Local(d.Path)))
	}
	phrases := describeDifferences(named, v.Change.Name.Dir())
	var bodies []string
	for _, event := range events {
		phrases = append(phrases, event.Text)
		touched = append(touched, event.Phase)
		if event.Body != "" {
			bodies = append(bodies, event.Text+":\n"+event.Body)
		}
	}
	subject, body := strings.Join(phrases, ", "), strings.Join(bodies, "\n\n")
	return record{message: changeMessage(v.Change.Name, subject, body, actor, touched...), events: phrases}
}

// phaseOf is the phase whose artifact a file is, or "".
func (v *View) phaseOf(file string) phases.ID {
	for _, node := range v.Graph.Nodes {
		if node.Artifact.Matches(file) {
			return node.ID
		}
	}
	return ""
}

// describeDifferences says what happened to some files of a folder: "add proposal.md", "update 12 files".
func describeDifferences(differences []history.Difference, dir string) (phrases []string) {
	const mostNamed = 4
	verbs := map[history.Kind]string{history.Added: "add", history.Modified: "update", history.Deleted: "remove"}
	for _, kind := range []history.Kind{history.Added, history.Modified, history.Deleted} {
		var files []string
		for _, d := range differences {
			if d.Kind == kind {
				files = append(files, strings.TrimPrefix(d.Path, dir+"/"))
			}
		}
		if len(files) > mostNamed {
			files = []string{fmt.Sprintf("%d files", len(files))}
		}
		if len(files) > 0 {
			phrases = append(phrases, verbs[kind]+" "+strings.Join(files, ", "))
		}
	}
	return phrases
}

// recordGone commits that a change's folder is gone, and reports whether the history still had it.
func (w *writer) recordGone(name openspec.Name) (bool, error) {
	message := changeMessage(name, "remove the folder", "", w.identity.Name)
	commit, err := w.commit(message, folderEdit(name.Dir(), nil))
	return commit != "", err
}
