package project

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/agent"
	"specwatch/openspec"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Review is all that a reviewer is shown of a change. It comes from one reading
// of the files, so the digests in its boxes are those of its texts.
type Review struct {
	// Status is nil for an archived change.
	*Status
	Name      openspec.Name
	Graph     phases.Graph
	Documents []Document
	// Attachments are the files that are kept with the change, but not read.
	Attachments []string
	Preview     Preview
	History     []Step
	// Output is the end of each run's log.
	Output   map[phases.ID]string
	Watching bool
}

// Review reads an active change, or else an archived one.
func (p *Project) Review(change string) (Review, error) {
	return read(p, func(s *session) (r Review, err error) {
		name, err := s.named(change)
		if folder, archived := s.archivedInstead(change, err); archived {
			r = Review{Name: folder, Documents: s.load("archive/" + folder).documents()}
			name = s.tree.NameOf(folder)
		} else if err != nil {
			return r, err
		} else {
			v := s.decide(s.observe(name), phases.Request{})
			noteOverlaps(append(s.neighbours(v), v))
			r = Review{Status: s.status(v), Name: name, Graph: v.graph, Documents: v.documents(), Attachments: v.change.Attachments, Preview: s.previewOf(v), Output: map[phases.ID]string{}, Watching: s.watched()}
			for _, run := range r.Runs {
				r.Output[run.Phase] = s.logTail(run.Log)
			}
		}
		const steps = 30
		r.History, _ = s.log(name, steps) // a damaged history is reported by the next commit
		s.withhold(&r)
		return r, nil
	})
}

// outside is shown in place of a file that a link puts outside openspec/. A
// stranger's link could otherwise put any file of the project on a page.
const outside = "This is a link to a file outside openspec/, so it is not shown here. Read it in your editor."

func (s *session) linksOut(file string) bool {
	tree, err := filepath.EvalSymlinks(filepath.Join(s.files, openspec.Dir))
	target, missing := filepath.EvalSymlinks(filepath.Join(s.files, file))
	return missing == nil && (err != nil || !strings.HasPrefix(target, tree+string(filepath.Separator)))
}

func (s *session) withhold(r *Review) {
	for i, d := range r.Documents {
		if s.linksOut(d.Path) {
			r.Documents[i].Text = outside
		}
	}
	if r.Status == nil {
		return
	}
	for i, p := range r.Problems {
		if p.File != "" && s.linksOut(p.File) {
			r.Problems[i].Message, r.Problems[i].Fix = outside, ""
		}
	}
	linkedSpec := slices.ContainsFunc(r.Preview.Effects, func(e merge.Effect) bool { return s.linksOut(s.specs.Main(e.Domain).File) })
	for i, q := range r.Preview.Questions {
		if linkedSpec || s.linksOut(q.File) {
			r.Preview.Questions[i].Text, r.Preview.Questions[i].Stakes = outside, merge.Stakes{}
		}
	}
	r.Preview.Edits = slices.DeleteFunc(r.Preview.Edits, func(d FileDiff) bool { return s.linksOut(d.Path) })
	for i, e := range r.Preview.Effects {
		if s.linksOut(e.File) || s.linksOut(s.specs.Main(e.Domain).File) {
			r.Preview.Effects[i] = merge.Effect{Domain: e.Domain, Op: e.Op, Remark: outside}
		}
	}
}

func (s *session) logTail(log string) string {
	const shown = 16 << 10
	f, err := os.Open(filepath.Join(s.stateDir(), logsDir, filepath.Base(log)))
	if err != nil {
		return "" // old logs are removed
	}
	defer f.Close()
	_, _ = f.Seek(-2*shown, io.SeekEnd) // a shorter one is read from its start
	data, _ := io.ReadAll(io.LimitReader(f, 4*shown))
	return agent.Printable(agent.Last(data, shown))
}

// Traced is a main spec with the origin of each requirement.
type Traced struct {
	Domain merge.Domain
	// Opening is the text before the first requirement.
	Opening string
	Origins []Origin
}

// Trace is Blame for a page, so it keeps to the files of openspec/.
func (p *Project) Trace(domain string) (Traced, error) {
	return read(p, func(s *session) (Traced, error) {
		main := s.mainSpec(domain)
		origins, err := s.blame(domain)
		switch {
		case err != nil:
			return Traced{}, err
		case s.linksOut(main.File):
			return Traced{Domain: main.Domain, Opening: outside}, nil
		case len(origins) == 0:
			return Traced{Domain: main.Domain, Opening: main.Document.Text}, nil
		}
		return Traced{main.Domain, main.Document.Text[:main.Document.Requirements[0].Start], origins}, nil
	})
}

// Hit is a requirement that a search has found.
type Hit struct {
	Domain merge.Domain
	Origin
}

// Search finds the requirements that hold every word, in their text or their
// domain, in any case. It gives the first few, and counts them all.
func (p *Project) Search(query string, most int) (hits []Hit, total int, err error) {
	words := strings.Fields(strings.ToLower(query))
	holds := func(domain merge.Domain, text string) bool {
		text = strings.ToLower(string(domain) + "\n" + text)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	hits, err = read(p, func(s *session) ([]Hit, error) {
		hits := slices.Concat(openspec.Each(s.specs.Domains(), func(domain merge.Domain) (found []Hit) {
			main := s.tree.ReadSpec(domain)
			if main.Document == nil {
				return nil
			}
			for _, r := range main.Document.Requirements {
				if text := main.Document.Text[r.Start:r.Last()]; holds(domain, text) {
					found = append(found, Hit{domain, Origin{Requirement: Requirement{Name: r.Name, Line: r.Line, Text: text}}})
				}
			}
			if found != nil && s.linksOut(main.File) {
				return nil
			}
			return found
		})...)
		if total, hits = len(hits), hits[:min(len(hits), most)]; total == 0 {
			return nil, nil
		}
		var domains []merge.Domain
		for _, hit := range hits {
			domains = append(domains, hit.Domain)
		}
		ledger, err := s.ledger(domains...)
		for i, hit := range hits {
			hit.Text = spec.Normalize(hit.Text)
			hits[i].Origin = originIn(ledger, hit.Domain, hit.Requirement)
		}
		return hits, err
	})
	return hits, total, err
}
