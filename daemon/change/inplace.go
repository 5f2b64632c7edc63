package change

import (
	"context"
	"maps"
	"strings"
	"time"

	"specwatch/daemon/state"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/resolver"
)

// An agent in the user's own folder can write any file there, and its writes look like a person's.
// So the rest of openspec/ is compared around its run, and nothing that is saved meanwhile counts as a person's decision.

// Surroundings are the files of openspec/ that are not one change's, at one moment.
type Surroundings struct {
	digests map[string]spec.Digest
	changes map[openspec.Name]bool
	at      time.Time
	history history.Hash
}

// SurroundingsOf reads them. It leaves out the inbox, the archive and the generated files.
func (e *Engine) SurroundingsOf(ctx context.Context, own openspec.Name) (Surroundings, error) {
	r, err := e.Open(ctx)
	if err != nil {
		return Surroundings{}, err
	}
	defer r.Close()
	s := Surroundings{digests: map[string]spec.Digest{}, changes: map[openspec.Name]bool{}, at: time.Now()}
	s.history, _ = r.History.Head() // a damaged history is reported by the next commit
	add := func(dir string) {
		for file, data := range r.Tree.Contents(dir) {
			if !openspec.IsGenerated(file) {
				s.digests[dir+"/"+file] = spec.DigestOf(string(data))
			}
		}
	}
	for _, dir := range []string{openspec.SpecsDir, openspec.SchemasDir, resolver.OverridesDir} {
		add(dir)
	}
	for _, file := range []string{openspec.ConfigFile, openspec.OtherConfigFile} {
		if digest := r.digestOf(file); digest != "" {
			s.digests[file] = digest
		}
	}
	names, err := r.Tree.Changes()
	for _, name := range names {
		if name != own {
			s.changes[name] = true
			add(name.Dir())
		}
	}
	return s, err
}

// digestOf is "" for a file that is not there, or cannot be read.
func (r *Reader) digestOf(name string) spec.Digest {
	file, _ := r.Tree.Read(name, disk.MaxAttachment)
	texts := []string{string(file.Data)}
	if name == r.Config.File && r.FilesElsewhere() != "" {
		own, _ := disk.At(r.Root).Read(name, disk.MaxAttachment)
		texts = append(texts, string(own.Data))
	}
	if file.Data == nil && strings.Join(texts, "") == "" {
		return ""
	}
	return spec.DigestOf(texts...)
}

// OutsideEdits gives each of those files that has changed since, with its earlier digest. It leaves out what archives
// have done, new changes, and changes whose own agents were at work.
func (e *Engine) OutsideEdits(ctx context.Context, own openspec.Name, before Surroundings) (map[string]spec.Digest, error) {
	now, err := e.SurroundingsOf(ctx, own)
	if err != nil {
		return nil, err
	}
	presences := e.Paths().Presences()
	archived := e.writtenByArchives(before.history)
	edits := map[string]spec.Digest{}
	for _, file := range state.Fingerprint(before.digests).Differences(now.digests) {
		inChanges, isOfChange := strings.CutPrefix(file, openspec.ChangesDir+"/")
		first, _, _ := strings.Cut(inChanges, "/")
		name := openspec.Name(first)
		isExplained := isOfChange && (!before.changes[name] || archived[name.Dir()] || presences.HasWorkedSince(name, before.at))
		if !isExplained && !archived[file] {
			edits[file] = before.digests[file]
		}
	}
	return edits, nil
}

// writtenByArchives has the files, and the changes' folders, that archives have altered since a commit of the history.
func (e *Engine) writtenByArchives(since history.Hash) map[string]bool {
	written := map[string]bool{}
	log := history.Open(e.Paths().HistoryDir())
	for commit, err := range log.Log() {
		if err != nil || commit.Hash == since {
			break
		}
		if commit.Message.Trailer(folderTrailer) == "" {
			continue
		}
		written[openspec.Name(commit.Message.Trailer(ChangeTrailer)).Dir()] = true
		differences, _ := log.Diff(commit.Parent, commit.Hash) // then they count as edits
		for _, d := range differences {
			written[d.Path] = true
		}
	}
	return written
}

// forgetUndoneEdits drops the outside edits whose files are as they were.
func (r *Reader) forgetUndoneEdits(v *View) {
	maps.DeleteFunc(v.State.OutsideEdits, func(file string, before spec.Digest) bool { return r.digestOf(file) == before })
}

// mayBeAgents reports whether a change that is seen for the first time could have been made by an agent.
func (r *Reader) mayBeAgents(v *View, in Input) bool {
	if v.State.Seen != nil {
		return false
	}
	if in.Request != nil && !in.FromInbox {
		return r.User.InAgent
	}
	for _, file := range v.Change.Files {
		if r.presences().Cover(file.Modified) {
			return true
		}
	}
	return false
}

// isStashedByAgent reports whether git stash has been run while a change's agent is at work in the
// user's folder. The change's own files may have gone with it, and must be left alone until they are back.
func (r *Reader) isStashedByAgent(name openspec.Name) bool {
	if r.Clone == nil {
		return false
	}
	stashedAt := r.Clone.LastStash()
	if stashedAt.IsZero() {
		return false
	}
	for _, presence := range r.presences() {
		if presence.Change == name && presence.To.IsZero() && !stashedAt.Before(presence.From.Truncate(time.Second)) {
			return true
		}
	}
	return false
}
