package main

import (
	"fmt"
	"path/filepath"
	"testing"

	"specwatch/openspec/spec"
	"specwatch/phases/evidence"
)

// BenchmarkTrace times trace beside audit, where every archive has a report, and then where each has an .evidence.json too.
func BenchmarkTrace(b *testing.B) {
	for _, s := range sizes {
		b.Run(s.name, func(b *testing.B) {
			w := grown(b, s)
			deltas, err := filepath.Glob(w.path("openspec/changes/archive/*/specs/*/spec.md"))
			w.must(err)
			records := map[string]evidence.Record{}
			for _, delta := range deltas {
				delta, err = filepath.Rel(w.root, delta)
				w.must(err)
				folder := filepath.Join(delta, "../../..")
				report := "Verdict: PASS\n\n| Requirement | Scenario | Evidence | Met |\n|-|-|-|-|\n"
				scenarios := evidence.ScenariosIn(filepath.Base(filepath.Dir(delta)), spec.Parse(w.read(delta)))
				for i, scenario := range scenarios {
					test := fmt.Sprint("TestCase", len(records), "/part_", i)
					scenarios[i].State, scenarios[i].Tests = evidence.Passed, []string{test}
					report += fmt.Sprintf("| %s | %s | `%s` | yes |\n", scenario.Requirement, scenario.Name, test)
				}
				w.put(folder+"/verify-report.md", report)
				records[folder] = evidence.Record{Report: &evidence.Report{}, Links: &evidence.Links{Scenarios: scenarios}}
			}
			b.Run("audit", func(b *testing.B) { w.beside(b, []string{"audit"}, nil, nil) })
			b.Run("reports", func(b *testing.B) { w.beside(b, []string{"trace"}, nil, nil) })
			for folder, record := range records {
				w.put(folder+"/.evidence.json", string(record.Encode()))
			}
			b.Run("evidence", func(b *testing.B) { w.beside(b, []string{"trace"}, nil, nil) })
		})
	}
}
