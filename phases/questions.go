package phases

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// An agent's questions are kept in .evidence.json. People answer under their boxes in approvals.md, and .evidence.json has a copy.
// The phase waits until all have an answer, and then runs again.

// MaxQuestions is how many a phase may have open.
const MaxQuestions = 10

// Question is an agent's.
type Question struct {
	ID    string
	Phase ID
	Text  string
	// Choices are set where the answer is not free text.
	Choices []string
	// Answer is "" while it is open.
	Answer string

	box approvals.Box
	// isCorrected is set where the answer has just replaced another.
	isCorrected bool
}

// AnswerBox is the label of the box for an agent's question.
func AnswerBox(id string) approvals.Label {
	return approvals.Label{Verb: approvals.Answer, Subject: id}
}

// AnswerRequest answers any question by its ID. The merge's have a colon in theirs, and take one of their choices.
func AnswerRequest(id, text string) Request {
	id = strings.ToLower(id)
	if !strings.Contains(id, ":") {
		return Request{Ticks: []Ask{{Label: AnswerBox(id), Note: text}}}
	}
	return Request{Ticks: []Ask{{Label: AnswerBox(id + "=" + text)}}, Answer: merge.Answers{id: merge.Choice(text)}.For}
}

// OpenQuestions are those that have no answer yet.
func (d Decision) OpenQuestions() []Question {
	return slices.DeleteFunc(slices.Clone(d.Questions), func(q Question) bool { return q.Answer != "" })
}

// Answers are the questions that a person has answered.
func (d Decision) Answers() []Question {
	return slices.DeleteFunc(slices.Clone(d.Questions), func(q Question) bool { return q.Answer == "" })
}

func (d *decider) openQuestionsOf(id ID) []Question {
	return slices.DeleteFunc(d.out.OpenQuestions(), func(q Question) bool { return q.Phase != id })
}

// readQuestions reads the box of each question that has been asked before.
func (d *decider) readQuestions() {
	for _, q := range d.in.Recorded.Questions {
		d.readQuestion(Question{ID: q.ID, Phase: ID(q.Phase), Text: q.Text}, q.Answer)
	}
}

func (d *decider) readQuestion(q Question, earlierAnswer string) {
	answer := d.readBox(AnswerBox(q.ID), spec.DigestOf(q.ID, q.Text), anyTime)
	answer.Asks = "Question from " + string(q.Phase) + ": " + q.Text
	// A person who withdraws an answer unticks it. Where its text has gone too, an editor has saved an old buffer.
	if earlierAnswer != "" && !answer.Ticked && answer.Note() == "" {
		answer.Ticked = true
		answer.ReplaceNote(earlierAnswer)
	}
	if answer.Ticked {
		q.Answer = answer.Note()
	}
	q.isCorrected = earlierAnswer != "" && q.Answer != "" && spec.Fold(q.Answer) != spec.Fold(earlierAnswer)
	if q.Answer == "" {
		answer.Details = []string{"Write the answer on indented lines here, and tick this."}
	}
	if q.Answer == "" && answer.Ticked {
		answer.Details = []string{"This is ticked, but has no answer yet. Write one on indented lines here."}
	}
	q.box = answer.Box
	d.out.Questions = append(d.out.Questions, q)
}

// addQuestions takes in what an agent has asked at the end of its work.
func (d *decider) addQuestions(id ID, asked []string) {
	for i, text := range asked {
		open := d.openQuestionsOf(id)
		if slices.ContainsFunc(open, func(q Question) bool { return q.Text == text }) {
			continue
		}
		if len(open) == MaxQuestions {
			left := fmt.Sprintf("%s asked %d more questions, which are not shown", id, len(asked)-i)
			d.addNotice(notice{left, "Answer these, and it can ask the rest again."})
			return
		}
		d.readQuestion(Question{ID: d.newQuestionID(id), Phase: id, Text: text}, "")
	}
}

func (d *decider) newQuestionID(phase ID) string {
	for number := 1; ; number++ {
		id := fmt.Sprintf("%s-%d", spec.Slug(string(phase)), number)
		if !slices.ContainsFunc(d.out.Questions, func(q Question) bool { return q.ID == id }) {
			return id
		}
	}
}

// isAsking reports whether a phase waits for answers, or for its agent to take them in.
func (d *decider) isAsking(id ID) bool {
	return len(d.openQuestionsOf(id)) > 0 || d.out.Local.Runs[id].HasAsked && slices.Contains(d.in.Agents, id)
}

// awaitAnswers adds questions to the state that a phase has by its files. They replace the
// phase's own next actions, which are those after the first earlierActions.
func (d *decider) awaitAnswers(n Node, state State, reached bool, earlierActions int) State {
	open := d.openQuestionsOf(n.ID)
	if state == Skipped || d.isNewlyApproved(n.ID) {
		d.dropOpenQuestions(n.ID)
		d.setHasAsked(n.ID, false)
		return state
	}
	d.followCorrections(n)
	if len(open) > 0 && d.force {
		d.out.Waived = append(d.out.Waived, fmt.Sprintf("%s had %d questions open", n.ID, len(open)))
	}
	if !d.isAsking(n.ID) || d.force || d.out.Local.Runs[n.ID].Active != nil {
		return state
	}
	d.setHasAsked(n.ID, true)
	if len(open) > 0 && !d.offerRetryInPlaceOfAnswers(n, open) {
		d.nextActions = d.nextActions[:earlierActions]
		d.waitOnceReached(reached, "answer what "+string(n.ID)+" asks", d.questionErrors(open)...)
		return Review
	}
	cannotRun := !d.hasAgent(n) || state == Blocked || state == Failed && n.Kind == Applying
	if cannotRun {
		return state
	}
	const fix = "Wait for its agent, or approve it as it is."
	obstacle := diag.Error(diag.RevisionRequested, 0, string(n.ID)+" has yet to take in the answers", fix)
	d.waitOnceReached(reached, "have "+string(n.ID)+" take in the answers", obstacle)
	return Ready
}

// followCorrections has a phase run again when one of its answers is changed, unless the change has moved on from it.
func (d *decider) followCorrections(n Node) {
	i := slices.IndexFunc(d.out.Questions, func(q Question) bool { return q.Phase == n.ID && q.isCorrected })
	if i < 0 {
		return
	}
	isApproved := slices.ContainsFunc(d.out.Approvals.Ticks(), func(tick approvals.Tick) bool { return tick.Label == n.ID.Box(approvals.Approve) })
	if !isApproved && (n.Kind != Exploring || !d.hasProposal()) {
		d.setHasAsked(n.ID, true)
		return
	}
	text := "the answer " + d.out.Questions[i].ID + " has changed since " + string(n.ID) + " was done"
	d.addNotice(notice{text, "Later prompts have the new one; revise what was written from the old."})
}

// answersDigest identifies the answers to a phase's own questions.
func (d *decider) answersDigest(id ID) spec.Digest {
	var answers []string
	for _, q := range d.out.Answers() {
		if q.Phase == id {
			answers = append(answers, q.Answer)
		}
	}
	return spec.DigestOf(answers...)
}

// offerRetryInPlaceOfAnswers reports whether retry is ticked. Its notes then stand for the answers, for one run.
func (d *decider) offerRetryInPlaceOfAnswers(n Node, open []Question) bool {
	if !d.offerRetry(n) {
		return false
	}
	lines := []string{"You asked what follows. Where no note answers it, decide for yourself."}
	for _, q := range open {
		lines = append(lines, "- "+q.Text)
	}
	run := d.out.Local.Runs[n.ID]
	run.Notes = strings.TrimSpace(run.Notes + "\n\n" + strings.Join(lines, "\n"))
	d.out.Local.setRun(n.ID, run)
	d.dropOpenQuestions(n.ID)
	return true
}

func (d *decider) questionErrors(open []Question) (errors diag.Problems) {
	for _, q := range open {
		fix := fmt.Sprintf("Answer it in approvals.md, or run specwatch answer %s %s TEXT.", d.in.Change.Name, q.ID)
		errors = append(errors, d.errorAtBox(AnswerBox(q.ID), diag.AgentQuestion, string(q.Phase)+" asks: "+q.Text, fix))
	}
	return errors
}

func (d *decider) isNewlyApproved(id ID) bool {
	return slices.ContainsFunc(d.out.Approvals.Boxes, func(box approvals.Box) bool {
		return box.Label == id.Box(approvals.Approve) && box.Ticked && !d.wasTicked(box)
	})
}

func (d *decider) setHasAsked(id ID, hasAsked bool) {
	run := d.out.Local.Runs[id]
	run.HasAsked = hasAsked
	d.out.Local.setRun(id, run)
}

func (d *decider) dropOpenQuestions(id ID) {
	for _, q := range d.openQuestionsOf(id) {
		d.out.Approvals.KeepNotes(q.box)
		d.addEvent(Event{Phase: id, Text: "drop the question " + q.ID, Body: q.Text})
	}
	d.out.Questions = slices.DeleteFunc(d.out.Questions, func(q Question) bool { return q.Phase == id && q.Answer == "" })
}

// recordQuestions offers the questions' boxes, and puts the questions in .evidence.json.
func (d *decider) recordQuestions() {
	for _, q := range d.out.Questions {
		d.offer(q.box)
		d.out.Evidence.Questions = append(d.out.Evidence.Questions, evidence.Question{ID: q.ID, Phase: string(q.Phase), Text: q.Text, Answer: q.Answer})
	}
}
