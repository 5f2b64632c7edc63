package project

import (
	"slices"
	"strings"

	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
)

// recent keeps the latest archives, which are all that status, validate and check look at.
func recent(folders []openspec.Name) []openspec.Name {
	const most = 200
	return folders[max(0, len(folders)-most):]
}

// recentlyUndone warns of the recent merges that a main spec has lost.
func (s *session) recentlyUndone() (problems diag.Problems) {
	folders, _ := s.tree.Archives() // audit reports an archive that cannot be listed
	for _, r := range s.tree.FindUndone(&s.archives, s.specs, recent(folders)) {
		for _, u := range r.Undone {
			problems = append(problems, u.Problem())
		}
	}
	return problems
}

// UndoneMerges warns of the recent merges that a main spec has lost.
func (p *Project) UndoneMerges() (diag.Problems, error) {
	return read(p, func(s *session) (diag.Problems, error) { return s.recentlyUndone(), nil })
}

// Reapply puts back the merges that the main specs have lost: all of them, or one domain's.
func (p *Project) Reapply(domain string) ([]merge.Undone, error) {
	if err := p.User.personOnly("change a main spec"); err != nil {
		return nil, err
	}
	return write(p, func(s *session) ([]merge.Undone, error) {
		main := s.mainSpec(domain)
		if domain != "" && main.Document == nil {
			return nil, unknown("spec", domain, s.specs.Domains(), "Run specwatch list --specs.")
		}
		folders, err := s.tree.Archives()
		if err != nil {
			return nil, err
		}
		restored := []merge.Undone{}
		for _, r := range s.tree.FindUndone(&s.archives, s.specs, folders) {
			if domain != "" && r.Spec.Domain != main.Domain {
				continue
			}
			if err := s.reapply(r); err != nil {
				return nil, err
			}
			restored = append(restored, r.Undone...)
		}
		return restored, nil
	})
}

// reapply commits the spec as it is, and then with its merges.
func (s *session) reapply(r openspec.Reapplied) error {
	if r.Problems.Block() {
		return r.Problems.Errors()
	}
	w := r.Spec.Becomes(r.Text)
	file := strings.TrimPrefix(w.Path, openspec.Dir+"/")
	if _, err := s.commit(s.treeMessage("update "+file), history.Edit{Files: history.Files{w.Path: w.Before}}); err != nil {
		return err
	}
	if err := s.tree.Swap(w.Path, w.Before, w.After); err != nil {
		return err
	}
	m := s.treeMessage("reapply merges to " + file)
	for _, u := range r.Undone {
		m.Body += u.Folder + ": " + string(u.Op) + " " + diag.Quote(u.Name) + "\n"
	}
	_, err := s.commit(m, history.Edit{Files: history.Files{w.Path: w.After}})
	return err
}

// Accept records, with each archived change, that what Audit finds of it is meant.
func (p *Project) Accept() (Findings, error) {
	if err := p.User.personOnly("accept what an audit finds"); err != nil {
		return Findings{}, err
	}
	return write(p, func(s *session) (Findings, error) {
		accepted := Findings{Missing: []merge.Mention{}, Undone: []merge.Undone{}}
		// Letting one merge go can bring an earlier one of the same requirement to light.
		seen := map[merge.Undone]bool{}
		for {
			found, err := s.audit()
			found.Undone = slices.DeleteFunc(found.Undone, func(u merge.Undone) bool { return seen[u] })
			found.Missing = slices.DeleteFunc(found.Missing, func(m merge.Mention) bool { return slices.Contains(accepted.Missing, m) })
			if err != nil || found.Count() == 0 {
				return accepted, err
			}
			if err := s.accept(found); err != nil {
				return accepted, err
			}
			for _, u := range found.Undone {
				seen[u] = true
			}
			accepted.Missing, accepted.Undone = append(accepted.Missing, found.Missing...), append(accepted.Undone, found.Undone...)
		}
	})
}

func (s *session) accept(found Findings) error {
	byFolder := map[string][]merge.Subject{}
	for _, m := range found.Missing {
		byFolder[m.Folder] = append(byFolder[m.Folder], merge.Subject{Domain: m.Domain, Name: m.Name})
	}
	for _, u := range found.Undone {
		byFolder[u.Folder] = append(byFolder[u.Folder], u.Subject)
	}
	edit := history.Edit{Files: history.Files{}}
	for folder, subjects := range byFolder {
		w, err := s.tree.Accepting(openspec.Name(folder), subjects)
		if err == nil {
			err = s.tree.Swap(w.Path, w.Before, w.After)
		}
		if err != nil {
			return err
		}
		edit.Files[w.Path] = w.After
	}
	_, err := s.commit(s.treeMessage("accept what the audit found"), edit)
	return err
}
