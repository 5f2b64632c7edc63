package phases

import (
	"slices"
	"strings"
	"time"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// mergeDeltas works out the merge. Each of its questions is answered by the request, or by a box.
func (d *decider) mergeDeltas(given merge.Answerer) {
	change := d.in.Change
	var edited time.Time
	for _, source := range change.Deltas {
		edited = later(edited, change.Files[change.Local(source.File)].Modified)
	}
	// Past this many, a person answers by kind with --answer, not box by box.
	const maxBoxes = 400
	input := change.MergeInput(d.in.Specs)
	input.Answer = func(q merge.Question) merge.Choice {
		var asked merge.Choice
		if given != nil {
			asked = q.Accept(given(q))
		}
		switch {
		case asked == "" && q.Kind == merge.Retire && change.Metadata.Retire:
			return merge.Yes
		case len(d.answerBoxes) >= maxBoxes:
			return asked
		}
		return d.offerAnswers(q, asked, edited)
	}
	d.out.Merge = d.in.Merges.Merge(input)
}

// waiveMerge takes the place of the merge, and puts on the record what is left out.
func (d *decider) waiveMerge() {
	d.out.Merge = merge.Result{Base: d.in.Change.Base}
	var files []string
	for _, source := range d.in.Change.Deltas {
		files = append(files, d.in.Change.Local(source.File))
	}
	if len(files) > 0 {
		d.out.IsMergeWaived = true
		d.out.Waived = append(d.out.Waived, "the main specs did not get these deltas: "+SomeOf(files))
	}
}

func (d *decider) hasOpenQuestion(kind merge.Kind) bool {
	return slices.ContainsFunc(d.out.Merge.Open(), func(q merge.Question) bool { return q.Kind == kind })
}

// offerAnswers offers a box for each choice, and gives the one that is ticked. asked is the request's choice.
func (d *decider) offerAnswers(q merge.Question, asked merge.Choice, edited time.Time) merge.Choice {
	choices := d.choicesFor(q, asked)
	boxes := make([]reading, len(choices))
	for i, choice := range choices {
		boxes[i] = d.readAnswer(q, choice, choice == asked, edited)
	}
	contradictory := false
	for i := range boxes {
		for earlier := range i {
			contradictory = d.contradicts(&boxes[earlier], &boxes[i]) || contradictory
		}
	}
	var answer merge.Choice
	for i, box := range boxes {
		if box.Ticked && !contradictory {
			answer = choices[i]
		}
		if i == 0 {
			box.Asks = "Question: " + q.Text + "."
		}
		d.answerBoxes = append(d.answerBoxes, box.Box)
	}
	return answer
}

// choicesFor are a question's own choices, and any other that it accepts and a person has typed, such as a new domain.
func (d *decider) choicesFor(q merge.Question, asked merge.Choice) []merge.Choice {
	typed := []merge.Choice{asked}
	for _, box := range d.sheet.found.Boxes {
		key, choice, _ := strings.Cut(box.Subject, "=")
		isForQuestion := key == string(q.ID) || key == string(q.Kind)
		if box.Verb == approvals.Answer && box.Ticked && isForQuestion {
			typed = append(typed, q.Accept(merge.Choice(choice)))
		}
	}
	choices := slices.Clone(q.Choices)
	for _, choice := range typed {
		if choice != "" && !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	return choices
}

func (d *decider) readAnswer(q merge.Question, choice merge.Choice, isAsked bool, edited time.Time) reading {
	byID := approvals.Label{Verb: approvals.Answer, Subject: string(q.ID) + "=" + string(choice)}
	byKind := approvals.Label{Verb: approvals.Answer, Subject: string(q.Kind) + "=" + string(choice)}
	digest := spec.DigestOf(byID.Subject, q.Stakes.Spec, q.Stakes.Change)
	box := d.readFromFile([]approvals.Label{byID, byKind}, digest, edited)
	d.readFromRequest(&box)
	if isAsked && !d.sheet.asksFrozen {
		box.Ticked, box.asked = true, true
	}
	if len(box.stale) > 0 && !box.Ticked {
		d.addNotice(notice{diag.Quote(byID.String()) + " was ticked for other text", "Answer again."})
	}
	return box
}
