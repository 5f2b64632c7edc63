package mcp

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// few gives the first lines, and counts the rest.
func few(lines []string, most int) string {
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return strings.Join(lines, "\n")
}

func findings(problems diag.Problems) string {
	var lines []string
	for _, p := range problems {
		// The usual remedy for a question is one that only a person has.
		if merge.IsQuestion(p) {
			p.Fix = "Mend the delta, or ask the person to answer in approvals.md."
		}
		lines = append(lines, string(p.Level)+": "+p.Error())
	}
	return few(lines, 10)
}

func describe(s *change.Status) string {
	var states []string
	for _, p := range s.Phases {
		if p.State != phases.Skipped {
			states = append(states, string(p.ID)+" "+string(p.State))
		}
	}
	text := fmt.Sprintf("%s: %s", s.Name, strings.Join(states, ", "))
	if s.Tasks.Total > 0 {
		text += fmt.Sprintf(" (%d/%d tasks)", s.Tasks.Done, s.Tasks.Total)
	}
	if text += "\nNext: " + s.Next; s.Waiting() {
		text += "\nThe person's boxes are in " + s.Approvals
	}
	text += describeQuestions(s)
	text += describeCode(s.Code)
	if summary := s.Evidence(); summary != "" && s.Tasks.Done == s.Tasks.Total {
		text += "\n" + summary + "."
	}
	if slices.ContainsFunc(s.Problems, func(p diag.Problem) bool { return p.Code == diag.Untrusted }) {
		text += "\nOnly the person may run specwatch trust. Ask them to."
	}
	return strings.TrimSpace(text + "\n" + findings(s.Problems))
}

func describeQuestions(s *change.Status) string {
	var text strings.Builder
	for _, q := range s.AgentsQuestions() {
		fmt.Fprintf(&text, "\nPass this question on, for the person to answer under the box %q: %s", "answer "+q.ID, q.Text)
	}
	return text.String()
}

func describeCode(code change.CodeStatus) string {
	if len(code.Files) == 0 {
		return ""
	}
	heading := "Code, in the project's folder:"
	switch {
	case code.IsMissing:
		heading = "Code, which this clone does not have yet:"
	case code.Workspace != "":
		heading = "Code, which has not landed; edit it only in " + code.Workspace + ":"
	}
	var lines []string
	for _, file := range code.Files {
		lines = append(lines, file.Line)
	}
	return "\n" + heading + "\n" + few(lines, 30)
}

func told(o change.Result) string {
	if o.Status == nil {
		return strings.TrimSpace(fmt.Sprintf("%s is archived as %s.\n%s", o.Change, o.ArchivedTo, findings(o.Warnings)))
	}
	return strings.TrimSpace(describe(o.Status) + "\n" + findings(o.Warnings))
}
