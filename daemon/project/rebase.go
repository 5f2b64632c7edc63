package project

import (
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// Rebase restates a change's deltas against today's specs and renews its base.
func (p *Project) Rebase(change string, answer merge.Answerer) (Outcome, error) {
	return write(p, func(s *session) (Outcome, error) {
		name, err := s.named(change)
		if err != nil {
			return Outcome{}, err
		}
		v := s.decide(s.observe(name), phases.Request{Answer: answer})
		obstacles := append(v.change.Problems.Errors(), v.Merge.Problems.Errors()...)
		for _, q := range v.Merge.Open() {
			if q.Kind == merge.Conflict || q.Kind == merge.WhichDomain {
				obstacles = append(obstacles, diag.Error(q.Problem().Code, q.Line, q.Text, strings.Replace(q.Problem().Fix, "archive", "rebase", 1)).In(q.File))
			}
		}
		if len(obstacles) > 0 {
			return Outcome{}, obstacles
		}
		if _, err := s.recordChange(v, nil); err != nil {
			return Outcome{}, err
		}
		restated := v.Merge.Restated(v.change.Deltas)
		// The deltas go first: with the old base still there, they merge to the same result.
		for _, source := range restated {
			old := v.change.Files[v.change.Local(source.File)].Data
			if err := s.tree.Swap(source.File, old, disk.Encode(source.Text, old)); err != nil {
				return Outcome{}, err
			}
		}
		if err := s.tree.Swap(name.Path(openspec.BaseFile), v.change.Files[openspec.BaseFile].Data, openspec.EncodeBase(v.Merge.Renewed())); err != nil {
			return Outcome{}, err
		}
		outcome, err := s.reopen(name)
		if len(restated) == 0 {
			outcome.Events = []string{"the deltas fit today's specs as they are"}
		}
		return outcome, err
	})
}
