package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"strings"

	"specwatch/daemon/query"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// located are a verdict's problems, the errors first, each with a path from the top of the repository.
func located(verdict query.Verdict) diag.Problems {
	var errs, warnings diag.Problems
	for _, item := range verdict.Items {
		for _, p := range item.Problems {
			if p.File == "" && item.Type == query.ChangeItem {
				p.File = openspec.Name(item.ID).Dir()
			}
			p.File = verdict.Prefix + cmp.Or(p.File, openspec.Dir)
			if p.Level == diag.ErrorLevel {
				errs = append(errs, p)
			} else {
				warnings = append(warnings, p)
			}
		}
	}
	return append(errs, warnings...)
}

func sentencesOf(p diag.Problem) string { return strings.TrimSpace(p.Message + ". " + p.Fix) }

// annotations are GitHub's workflow commands. Nothing else is printed that has a file's name or text, as that could pass for one.
func (p *printer) annotations(verdict query.Verdict) {
	inMessage := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	inProperty := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	for _, problem := range located(verdict) {
		place := "file=" + inProperty.Replace(problem.File)
		if problem.Line > 0 {
			place += fmt.Sprint(",line=", problem.Line)
		}
		p.line(plain, "::", string(problem.Level), " ", place, ",title=specwatch ", string(problem.Code), "::", inMessage.Replace(sentencesOf(problem)))
	}
	p.line(plain, tallyOf(verdict.Validation))
}

// qualityIssue is an entry of GitLab's code quality report.
type qualityIssue struct {
	Description string    `json:"description"`
	CheckName   diag.Code `json:"check_name"`
	Fingerprint string    `json:"fingerprint"`
	Severity    string    `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func codeQualityOf(verdict query.Verdict) []qualityIssue {
	issues, repeats := []qualityIssue{}, map[string]int{}
	for _, p := range located(verdict) {
		// GitLab folds equal fingerprints, and takes one that has moved to another line for new.
		identity := p.File + "\x00" + string(p.Code) + "\x00" + p.Message
		repeats[identity]++
		issue := qualityIssue{Description: sentencesOf(p), CheckName: p.Code, Severity: "minor"}
		issue.Fingerprint = fmt.Sprintf("%.16x", sha256.Sum256(fmt.Append(nil, identity, repeats[identity])))
		issue.Location.Path, issue.Location.Lines.Begin = p.File, max(p.Line, 1)
		if p.Level == diag.ErrorLevel {
			issue.Severity = "critical"
		}
		issues = append(issues, issue)
	}
	return issues
}

// appendStepSummary writes nothing outside GitHub Actions.
func appendStepSummary(verdict query.Verdict) error {
	name := os.Getenv("GITHUB_STEP_SUMMARY")
	if name == "" {
		return nil
	}
	file, err := os.OpenFile(name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(stepSummary(verdict))
	return errors.Join(err, file.Close())
}

// stepSummary has every problem, since GitHub shows only ten annotations of a kind.
func stepSummary(verdict query.Verdict) string {
	const limit = 900 << 10 // GitHub drops one of over 1 MiB
	blocks := []string{"## specwatch: " + tallyOf(verdict.Validation) + "\n\n"}
	for _, p := range located(verdict) {
		blocks = append(blocks, fmt.Sprintf("- **%s** %s: %s\n", p.Level, asCode(p.Where()), asCode(sentencesOf(p))))
	}
	for _, judged := range verdict.Changes() {
		blocks = append(blocks, summaryOf(judged))
	}
	var summary strings.Builder
	for _, block := range blocks {
		if summary.Len()+len(block) > limit {
			return summary.String() + "\nThe rest does not fit here.\n"
		}
		summary.WriteString(block)
	}
	return summary.String()
}

func summaryOf(judged query.Judged) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n### %s\n\n", asCode(string(judged.Name)))
	if judged.IsArchived {
		text.WriteString("Archived on this branch.\n\n")
	}
	for _, phase := range judged.Plan {
		fmt.Fprintf(&text, "- %s: %s\n", asCode(string(phase.ID)), phase.State)
	}
	if len(judged.Merge) > 0 {
		text.WriteString("\n**The merge**\n\n")
	}
	for _, line := range judged.Merge {
		text.WriteString("- " + asCode(line) + "\n")
	}
	if judged.Diff != "" {
		const longest = 100_000
		fmt.Fprintf(&text, "\n<details><summary>Diff</summary>\n\n%s\n</details>\n", spec.Fence("diff", diag.Shorten(judged.Diff, longest)))
	}
	if len(judged.Scenarios) > 0 {
		fmt.Fprintf(&text, "\n**The evidence**: %s.\n\n", evidence.Summary(judged.Scenarios))
	}
	for _, s := range judged.Scenarios {
		fmt.Fprintf(&text, "- %s: %s %s\n", asCode(s.Requirement+" / "+s.Name), asCode(string(s.State)), asCode(strings.Join(s.Tests, ", ")))
	}
	for _, waiver := range judged.Waivers {
		fmt.Fprintf(&text, "- waived: %s, because %s\n", asCode(waiver.Text), asCode(waiver.Note))
	}
	return text.String()
}

// asCode makes text a code span, in which it can be no link, mention, image or tag.
func asCode(text string) string {
	if text = strings.TrimSpace(approvals.OneLine(text)); text == "" {
		return ""
	}
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	ticks := "``"
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks + " " + text + " " + ticks
}
