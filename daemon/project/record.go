package project

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"specwatch/gitstore"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
)

// The trailers of a commit.
const (
	changeTrailer = "Change"
	phaseTrailer  = "Phase"
	actorTrailer  = "Actor"
	folderTrailer = "Folder" // where an archive or unarchive moved the change
)

func message(change openspec.Name, subject, body string, actor string, touched ...phases.ID) gitstore.Message {
	m := gitstore.Message{Subject: string(change) + ": " + subject, Body: body, Trailers: []gitstore.Trailer{{Key: changeTrailer, Value: string(change)}}}
	for _, id := range touched {
		if t := (gitstore.Trailer{Key: phaseTrailer, Value: string(id)}); id != "" && !slices.Contains(m.Trailers, t) {
			m.Trailers = append(m.Trailers, t)
		}
	}
	m.Trailers = append(m.Trailers, gitstore.Trailer{Key: actorTrailer, Value: actor})
	return m
}

func (s *session) commit(m gitstore.Message, edit history.Edit) (history.Hash, error) {
	if err := s.tree.ReadFailure(); err != nil {
		return "", err
	}
	if err := s.missHistory(); err != nil {
		return "", err
	}
	hash, err := s.commits.Commit(s.identity(), time.Now(), m, edit)
	if _, refused := errors.AsType[syscall.Errno](err); refused && !errors.Is(err, history.ErrDamaged) {
		return "", disk.Unwritable(s.history(), err)
	} else if err != nil {
		return "", s.explain(err)
	}
	return hash, s.anchorHistory()
}

// explain adds the remedy to an error from the history.
func (s *session) explain(err error) error {
	if errors.Is(err, history.ErrDamaged) {
		return diag.Error(diag.HistoryDamaged, 0, err.Error(), "Mend it with git, or move that folder away to start a new history. Your files are not affected.")
	}
	return err
}

type recorded struct {
	commit  history.Hash
	message gitstore.Message
	events  []string
}

// recordChange commits a change's folder, and any other files given, if they differ from the history.
func (s *session) recordChange(v *view, events []phases.Event, also ...openspec.Write) (r recorded, err error) {
	name := v.change.Name
	if err := s.tree.ReadFailure(); err != nil {
		return r, err
	}
	edit := history.Edit{Folders: map[string]history.Files{name.Dir(): s.tree.ChangeContents(v.change)}, Files: history.Files{}}
	for _, w := range also {
		edit.Files[w.Path] = w.Before
	}
	differences, err := s.changedPublicly(edit, v.owns)
	if err != nil {
		return r, s.explain(err)
	}
	if err := s.syncChange(v.change, differences, len(events) > 0); err != nil {
		return r, err
	}
	if len(differences) == 0 && len(events) > 0 {
		return r, s.syncHistory()
	} else if len(differences) == 0 {
		return r, s.anchorHistory()
	}
	var touched []phases.ID
	var bodies []string
	own := slices.DeleteFunc(slices.Clone(differences), func(d history.Difference) bool {
		return generated(v.change.Local(d.Path)) || v.change.Local(d.Path) == d.Path
	})
	if len(own) == 0 && len(events) == 0 {
		own = differences
	}
	r.events = describe(own, name.Dir())
	for _, d := range own {
		if i := slices.IndexFunc(v.graph.Nodes, func(n phases.Node) bool { return n.Artifact.Matches(v.change.Local(d.Path)) }); i >= 0 {
			touched = append(touched, v.graph.Nodes[i].ID)
		}
	}
	for _, e := range events {
		r.events, touched = append(r.events, e.Text), append(touched, e.Phase)
		if e.Body != "" {
			bodies = append(bodies, e.Text+":\n"+e.Body)
		}
	}
	actor := s.identity().Name
	if v.worker != "" && !slices.ContainsFunc(events, func(e phases.Event) bool { return e.Verb == phases.Stop }) {
		actor = v.worker
	}
	if v.byGit {
		actor = "git"
	}
	r.message = message(name, strings.Join(r.events, ", "), strings.Join(bodies, "\n\n"), actor, touched...)
	r.commit, err = s.commit(r.message, edit)
	return r, err
}

// describe says what happened to some files: "add proposal.md", "update 12 files".
func describe(differences []history.Difference, dir string) []string {
	var phrases []string
	for _, kind := range []struct {
		kind history.Kind
		verb string
	}{{history.Added, "add"}, {history.Modified, "update"}, {history.Deleted, "remove"}} {
		var files []string
		for _, d := range differences {
			if d.Kind == kind.kind {
				files = append(files, strings.TrimPrefix(d.Path, dir+"/"))
			}
		}
		if len(files) > 4 {
			files = []string{fmt.Sprintf("%d files", len(files))}
		}
		if len(files) > 0 {
			phrases = append(phrases, kind.verb+" "+strings.Join(files, ", "))
		}
	}
	return phrases
}

func (s *session) recordGone(name openspec.Name, actor string) (bool, error) {
	hash, err := s.commit(message(name, "remove the folder", "", actor), history.Edit{Folders: map[string]history.Files{name.Dir(): nil}})
	return hash != "", err
}

// Record commits a part of the tree that is not a change: the config, the
// schemas, or main specs. It says what differed.
func (p *Project) Record(paths ...string) ([]string, error) {
	return write(p, func(s *session) ([]string, error) {
		edit := history.Edit{Folders: map[string]history.Files{}, Files: history.Files{}}
		for _, path := range paths {
			if f, _ := s.tree.Read(path, disk.MaxParsed); f.Data != nil {
				edit.Files[path] = f.Data
			} else {
				edit.Folders[path] = s.tree.Contents(path)
			}
		}
		differences, err := s.changedPublicly(edit, openspec.IsStandard)
		if err != nil || len(differences) == 0 {
			return nil, s.explain(err)
		}
		events := describe(differences, openspec.Dir)
		_, err = s.commit(s.treeMessage(strings.Join(events, ", ")), edit)
		return events, err
	})
}

// treeMessage is for a commit that is about no change.
func (s *session) treeMessage(subject string) gitstore.Message {
	return gitstore.Message{Subject: openspec.Dir + ": " + subject, Trailers: []gitstore.Trailer{{Key: actorTrailer, Value: s.identity().Name}}}
}

type publication struct {
	message gitstore.Message
	paths   []string
}

// publish has a step committed on the user's branch too, where the config asks for that.
func (s *session) publish(m gitstore.Message, paths ...string) {
	if s.config.CommitBranch && s.clone != nil && m.Subject != "" {
		s.published = append(s.published, publication{m, paths})
	}
}

// commitOnBranch only warns of a failure, since the history has each step already.
func (s *session) commitOnBranch() (warnings diag.Problems) {
	for _, step := range s.published {
		if err := s.clone.CommitPaths(step.message, step.paths); err != nil {
			warnings = append(warnings, diag.Warning(diag.BranchCommit, 0, "this step was not committed on your branch: "+err.Error(),
				"Commit "+strings.Join(step.paths, " and ")+" yourself."))
		}
	}
	return warnings
}
