package resolver

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/spec"
	"specwatch/phases"
)

// These parts of a prompt say what the agent may do, what follows its work, and what people have said to it.

func (b Brief) commands() string {
	list := bullets(inlineCode(b.Commands))
	switch {
	case b.IsLimited:
		return "\nRead and edit with your own tools. You may run these commands, exactly as written; others may be refused:\n" + list
	case len(b.Commands) > 0:
		return "\nIf you can run commands, these check your work:\n" + list
	}
	return ""
}

func inlineCode(texts []string) (spans []string) {
	for _, text := range texts {
		if strings.Contains(text, "`") {
			spans = append(spans, "`` "+text+" ``")
		} else {
			spans = append(spans, "`"+text+"`")
		}
	}
	return spans
}

func (b Brief) whatComesNext() string {
	node := b.Job.Node
	switch {
	case node.Kind == phases.Applying && b.Job.IsGated:
		return "\nOnce every task is ticked, a person reviews the code, and then it is verified.\n"
	case node.Kind == phases.Applying:
		return "\nOnce every task is ticked, the code goes on to its verification.\n"
	case b.Graph.OnlyDescribes && node.IsPartOfPlan() && !b.Job.IsGated:
		return "\nThe change goes straight on to its verification.\n"
	case b.Job.IsGated:
		return "\nWhat you write has to be approved before the change goes on.\n"
	}
	var next []string
	for _, other := range b.Graph.Nodes {
		if slices.Contains(other.Needs, node.ID) && (other.HasPrompt() || node.Kind == phases.Verifying) {
			next = append(next, string(other.ID))
		}
	}
	if len(next) == 0 {
		return "\nNobody reviews this before the change goes on.\n"
	}
	return "\nNobody reviews this before the change goes straight on to " + strings.Join(next, " and ") + ".\n"
}

func (b Brief) answers() string {
	if len(b.Job.Answers) == 0 {
		return ""
	}
	var text strings.Builder
	text.WriteString("A person has answered these. The answers hold; do not ask again.\n")
	if b.Job.Resumes {
		text.WriteString("An earlier run of this phase stopped to ask. Go on from what it left, and bring that in line with the answers.\n")
	}
	for _, q := range b.Job.Answers {
		fmt.Fprintf(&text, "\n- %s asked: %s\n  Answer: %s\n", q.Phase, q.Text, strings.ReplaceAll(q.Answer, "\n", "\n  "))
	}
	return text.String()
}

func (b Brief) linesOfNotes() (text string) {
	for _, note := range b.Job.Lines {
		heading := "`" + note.Place() + "`"
		switch {
		case note.IsOutdated:
			heading += ", which has been edited since, read"
		case note.Now != note.Line:
			heading += fmt.Sprintf(", now line %d", note.Now)
		}
		text += heading + ":\n" + spec.Fence("", note.Quote()) + "\n"
	}
	return text
}
