package phases

import (
	"slices"
	"strings"
	"time"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
)

func (d *decider) mergeDeltas() {
	in := d.Change.MergeInput(d.Specs)
	var since time.Time
	for _, source := range d.Change.Deltas {
		since = later(since, d.Change.Files[d.Change.Local(source.File)].Modified)
	}
	// Past this many, a person answers by kind with --answer, not box by box.
	const most = 200
	in.Answer = func(q merge.Question) merge.Choice {
		var asked merge.Choice
		if d.Request.Answer != nil {
			asked = q.Accept(d.Request.Answer(q))
		}
		switch {
		case asked == "" && q.Kind == merge.Retire && d.Change.Metadata.Retire:
			return merge.Yes
		case len(d.answers) >= 2*most:
			return asked
		}
		return d.answer(q, asked, since)
	}
	d.Merge = merge.Merge(in)
}

// answer offers a box for each choice, and gives the one that is ticked.
func (d *decider) answer(q merge.Question, asked merge.Choice, since time.Time) merge.Choice {
	choices := slices.Clone(q.Choices)
	typed := []merge.Choice{asked}
	for _, b := range d.found.Boxes {
		if key, choice, _ := strings.Cut(b.Subject, "="); b.Verb == Answer && b.Ticked && (key == string(q.ID) || key == string(q.Kind)) {
			typed = append(typed, q.Accept(merge.Choice(choice)))
		}
	}
	for _, choice := range typed {
		if choice != "" && !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	looks := make([]look, len(choices))
	for i, choice := range choices {
		label := Label{Answer, string(q.ID) + "=" + string(choice)}
		looks[i] = d.look(label, DigestOf(label.Subject, q.Stakes.Spec, q.Stakes.Change), since, Label{Answer, string(q.Kind) + "=" + string(choice)})
		if choice == asked && !d.frozen() {
			looks[i].Ticked, looks[i].asked = true, true
		}
		if len(looks[i].stale) > 0 && !looks[i].Ticked {
			d.notice(diag.Quote(label.String()) + " was ticked for other text. Answer again.")
		}
	}
	torn := false
	for i := range looks {
		for j := range i {
			torn = d.contradiction(&looks[j], &looks[i]) || torn
		}
	}
	var answer merge.Choice
	for i, l := range looks {
		if l.Ticked && !torn {
			answer = choices[i]
		}
		if i == 0 {
			l.Asks = "Question: " + q.Text + "."
		}
		d.answers = append(d.answers, l.Box)
	}
	return answer
}
