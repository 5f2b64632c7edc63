package project

import (
	"bytes"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// Step is one commit of the history.
type Step struct {
	Commit  history.Hash `json:"commit"`
	Time    time.Time    `json:"time"`
	Change  string       `json:"change,omitempty"`
	Phase   string       `json:"phase,omitempty"`
	Actor   string       `json:"actor"`
	Subject string       `json:"subject"`
	Body    string       `json:"body,omitempty"`
}

// Log gives the newest steps of one change, or of all; most is 0 for no limit.
func (p *Project) Log(change string, most int) ([]Step, error) {
	return read(p, func(s *session) ([]Step, error) {
		name, missing := s.named(change)
		if missing != nil {
			_, name = openspec.SplitDate(openspec.Name(change))
			if folder, archived := s.tree.FindArchived(openspec.Name(change)); archived {
				name = s.tree.NameOf(folder)
			}
		}
		steps, err := s.log(name, most)
		if _, archived := s.tree.FindArchived(name); err == nil && len(steps) == 0 && change != "" && !archived {
			return steps, missing
		}
		return steps, err
	})
}

func (s *session) log(name openspec.Name, most int) ([]Step, error) {
	steps := []Step{}
	for c, err := range s.commits.Log() {
		if err != nil {
			return nil, s.explain(err)
		}
		if m := c.Message; name == "" || m.Trailer(changeTrailer) == string(name) {
			steps = append(steps, Step{c.Hash, c.At, m.Trailer(changeTrailer), m.Trailer(phaseTrailer), m.Trailer(actorTrailer), m.Subject, m.Body})
		}
		if most > 0 && len(steps) == most {
			break
		}
	}
	return steps, nil
}

func (s *session) resolve(revision string) (history.Hash, error) {
	at, err := s.commits.Resolve(revision)
	if err != nil && !errors.Is(err, history.ErrDamaged) {
		return "", diag.Error(diag.UnknownCommit, 0, err.Error(), "Pick one from specwatch log.")
	}
	return at, s.explain(err)
}

// Restore brings back a change, or one file of it, as a commit has it. What
// it replaces is committed first. Approvals come back only where there are none.
func (p *Project) Restore(change, file, revision string) (Outcome, error) {
	return write(p, func(s *session) (Outcome, error) {
		name, missing := s.named(change)
		if missing != nil {
			name = openspec.Name(change)
		}
		at, err := s.resolve(revision)
		if err != nil || !name.Valid() {
			return Outcome{}, errors.Join(err, missing)
		}
		old, err := s.commits.Read(at, name.Dir())
		if err != nil {
			return Outcome{}, s.explain(err)
		}
		file = strings.TrimPrefix(path.Clean("/" + file)[1:], name.Dir()+"/")
		if _, had := old[file]; len(old) == 0 || file != "" && !had {
			return Outcome{}, diag.Error(diag.NotInCommit, 0, "commit "+revision+" has no "+path.Join(name.Dir(), file),
				"Pick one from specwatch log "+string(name)+". For the state before a commit, add ~1 to it.")
		}
		v := s.load(name)
		if _, err := s.recordChange(v, nil); err != nil {
			return Outcome{}, err
		}
		now := s.tree.ChangeContents(v.change)
		// A private file is in no commit, and must not be deleted for that.
		s.dropIgnored(name.Dir(), now, func(file string) bool { return v.owns(file) || old[file] != nil })
		files := slices.AppendSeq(slices.Collect(maps.Keys(old)), maps.Keys(now))
		if file != "" {
			files = []string{file}
		}
		slices.Sort(files)
		for _, f := range slices.Compact(files) {
			data := old[f]
			if f == openspec.ApprovalsFile {
				if data == nil || file == "" && now[f] != nil {
					continue
				}
				data = withoutArchiveTick(disk.File{Data: data})
			}
			if err := s.put(name.Path(f), now[f], data); err != nil {
				return Outcome{}, err
			}
		}
		return s.reopen(name)
	})
}

// put replaces a file that holds old, making its folder where needed.
func (s *session) put(file string, old, data []byte) error {
	if bytes.Equal(old, data) && (old == nil) == (data == nil) {
		return nil
	}
	if err := s.tree.MakeDir(path.Dir(file)); err != nil {
		return err
	}
	return s.tree.Swap(file, old, data)
}
