package openspec

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

// Drop is something in the inbox that can become a change.
type Drop struct {
	Path   string
	Name   Name   // the change that it asks for
	Folder bool   // it is the whole change, not one file
	File   string // proposal.md or idea.md
	// Schema is set where the file's name chooses one.
	Schema string
	// Document is the file in a dropped folder that becomes the proposal, where it has none.
	Document string
	Modified time.Time
}

// Inbox lists what can be taken, and says why the rest stays.
func (t *Tree) Inbox() (drops []Drop, problems diag.Problems) {
	entries, err := t.List(InboxDir)
	if err != nil {
		return nil, diag.Problems{disk.Unreadable(InboxDir, err)}
	}
	for _, e := range entries {
		if Litter(e.Name()) {
			continue
		}
		drop := Drop{Path: InboxDir + "/" + e.Name(), Folder: e.IsDir(), File: ProposalFile}
		title, err := e.Name(), error(nil)
		if drop.Folder {
			err = t.inspectFolder(&drop)
		} else {
			title, err = t.inspectFile(&drop, e)
		}
		if drop.Name = Name(spec.Slug(title)); err == nil && drop.Name == "" {
			err = stays("the name has no letter or digit to name a change by", "Rename it.")
		}
		if err == nil {
			drops = append(drops, drop)
		} else {
			problem := disk.Unreadable(drop.Path, err).In(drop.Path)
			problem.Level = diag.WarningLevel
			problems = append(problems, problem)
		}
	}
	return drops, problems
}

func stays(message, fix string) error { return diag.Warning(diag.Inbox, 0, message, fix) }

func isDocument(file string) bool {
	return slices.Contains([]string{".md", ".markdown", ".txt"}, strings.ToLower(path.Ext(file)))
}

func (t *Tree) inspectFile(drop *Drop, e fs.DirEntry) (title string, err error) {
	if !isDocument(e.Name()) || e.Type()&fs.ModeSymlink != 0 {
		return "", stays("the inbox takes .md and .txt files and folders, and this stays where it is", "Save it as Markdown or text, or move it out.")
	}
	if e.Name() == "README.md" {
		return "", stays("this is taken to describe the inbox, and stays", "If it is a proposal, give it another name.")
	}
	f, err := t.Read(drop.Path, disk.MaxParsed)
	switch text := f.Text(); {
	case err != nil:
		return "", err
	case strings.TrimSpace(text) == "":
		return "", stays("this is empty, so it waits", "Write the proposal and save it.")
	case strings.Contains(text, "\x00"):
		return "", spec.Misencoded(text)[0]
	}
	drop.Modified, title = f.Modified, strings.TrimSuffix(e.Name(), path.Ext(e.Name()))
	switch strings.ToLower(path.Ext(title)) {
	case ".idea":
		drop.File = IdeaFile
	case ".fix":
		drop.File, drop.Schema = IdeaFile, FixSchema
	default:
		return title, nil
	}
	return strings.TrimSuffix(title, path.Ext(title)), nil
}

func (t *Tree) inspectFolder(drop *Drop) error {
	var documents []string
	var unseen diag.Problems
	problems := t.walk(drop.Path, func(file string, e fs.DirEntry) {
		info, err := e.Info()
		if err != nil {
			if !disk.Absent(err) {
				unseen = append(unseen, t.Describe(drop.Path+"/"+file, err))
			}
			return
		}
		if info.ModTime().After(drop.Modified) {
			drop.Modified = info.ModTime()
		}
		if isDocument(file) && info.Size() > 0 && file == e.Name() && !slices.Contains([]string{"design.md", TasksFile, "spec.md", ApprovalsFile}, file) {
			documents = append(documents, file)
		}
	})
	switch problems = append(problems, unseen...); {
	case problems != nil:
		return problems[0]
	case slices.Contains(documents, ProposalFile) || slices.Contains(documents, IdeaFile):
		return nil
	case len(documents) == 1 && !t.Exists(drop.Path+"/"+ProposalFile):
		drop.Document = documents[0]
		return nil
	}
	return stays("this folder has no proposal, so it waits", "Put a proposal.md or an idea.md in it.")
}

// Take moves a drop into a change. It renames and never copies, so there is
// no moment without the text, and a program still writing it carries on there.
func (t *Tree) Take(drop Drop, name Name) error {
	if err := t.ReadFailure(); err != nil {
		return err
	}
	if !drop.Folder {
		err := t.MakeDir(name.Dir())
		if err == nil && drop.Schema != "" && !t.Exists(name.Path(MetadataFile)) {
			err = t.WriteMetadata(name, Metadata{Schema: drop.Schema})
		}
		if err == nil {
			err = t.moveIn(drop.Path, name.Path(drop.File))
		}
		if err != nil {
			t.Prune(name.Dir()) // an empty folder would become a change, and take the name
		}
		return err
	}
	if drop.Document != "" {
		if err := t.moveIn(drop.Path+"/"+drop.Document, drop.Path+"/"+ProposalFile); err != nil {
			return err
		}
	}
	if err := t.MakeDir(ChangesDir); err != nil {
		return err
	}
	return t.moveIn(drop.Path, name.Dir())
}

// IsUnfilled reports whether a change's folder has only what a move of the drop that was cut off leaves there.
func (t *Tree) IsUnfilled(name Name, drop Drop) bool {
	entries, err := t.List(name.Dir())
	if len(entries) == 1 && entries[0].Name() == MetadataFile && drop.Schema != "" {
		return t.Glance(name).Metadata.Schema == drop.Schema
	}
	return err == nil && len(entries) == 0 && t.Has(name)
}

// moveIn syncs the way to the new name first: a folder that was found there
// may not be durable, and would take the text with it.
func (t *Tree) moveIn(from, to string) error {
	if err := t.SyncPath(path.Dir(to)); err != nil {
		return err
	}
	return disk.Unwritable(to, t.Move(from, to))
}
