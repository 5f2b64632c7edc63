package merge

import (
	"fmt"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// job is one delta being applied to one spec.
type job struct {
	*merger
	*draft
	main  Main
	delta *spec.Delta
	file  string
	links *relocation
	// arriving are the requirements that the delta adds, by folded name.
	arriving map[string]spec.Operation
	// formerly maps the folded old name of each rename to its requirement.
	formerly map[string]*entry
	// literal makes a MODIFIED or REMOVED mean the whole requirement, whatever it leaves out.
	literal bool

	// claims tell the account where the job has worked.
	claims []claim
	// defined has the delta's definitions, wanted those that are to arrive, and unwanted those that stay out.
	defined  map[spec.Label]spec.Definition
	wanted   []wanted
	unwanted []string
	// specLines are the lines of the spec, once they have been needed.
	specLines map[string]bool
}

func (m *merger) apply(main Main, delta *spec.Delta, file string) {
	if main.Document != nil && main.Document.Problems.Block() {
		m.Problems = append(m.Problems, main.Document.Problems.In(main.File)...)
		return
	}
	if delta.Problems.Block() && len(delta.Operations) == 0 {
		return
	}
	j := m.newJob(main, delta, file)
	switch {
	case strings.TrimSpace(delta.Text) == "":
		j.fault(diag.Empty, 1, "the delta is empty", `Write it, starting with "## ADDED Requirements", or delete the file.`)
	case delta.Full && main.Document == nil:
		j.copyWhole()
	case delta.Full && len(delta.Operations) == 0 && spec.Normalize(j.copyOfDelta()) != withoutNotes(main.Document.Text):
		j.fault(diag.NothingRecognised, 1, fmt.Sprintf("no requirement is recognised, and %s exists already", main.File),
			`Head each one "### Requirement: Name", under "## ADDED Requirements" or "## MODIFIED Requirements".`)
	default:
		j.run()
		j.reportLeftOut()
	}
}

func (m *merger) newJob(main Main, delta *spec.Delta, file string) *job {
	j := &job{merger: m, main: main, delta: delta, file: file}
	j.arriving, j.formerly = map[string]spec.Operation{}, map[string]*entry{}
	j.links = &relocation{merger: m, source: file, main: main, original: map[string]string{}}
	breaks := spec.Breaks{}
	breaks.Note(j.links.toSpec(delta.Text))
	doc := main.Document
	if doc == nil {
		doc = spec.Parse(breaks.Restore(j.links.toSpec(j.skeleton())))
	}
	breaks.Note(doc.Text)
	j.draft = draftOf(doc, breaks)
	for _, o := range delta.Operations {
		if o.Op == spec.Added {
			j.arriving[spec.Fold(o.Name)] = o
		}
	}
	return j
}

func (j *job) run() {
	for _, op := range spec.Ops {
		for _, o := range j.delta.Operations {
			if o.Op == op {
				j.applyOperation(o)
			}
		}
	}
	if len(j.entries) == 0 {
		return
	}
	merged := j.finish()
	j.rewrite(j.main, merged)
	if len(j.remaining()) == 0 && j.retires() {
		j.retire(merged)
	}
}

func (j *job) applyOperation(o spec.Operation) {
	switch o.Op {
	case spec.Renamed:
		j.applyRename(o)
	case spec.Removed:
		j.applyRemoval(o)
	case spec.Modified:
		j.applyEdit(o)
	case spec.Added:
		j.applyAddition(o)
	}
}

// finish writes the merged spec, and checks it in two ways: line by line, and by reading it again.
func (j *job) finish() string {
	merged := j.doc
	if text := j.render(); text != j.doc.Text {
		merged = spec.Parse(text)
	}
	merged = j.withDefinitions(merged)
	j.balance(merged.Text)
	j.confirm(merged)
	return merged.Text
}

func (j *job) retires() bool {
	return j.ask(Question{
		Kind: Retire, File: j.file, Line: 1, Stakes: Stakes{Spec: j.doc.Text},
		Text: fmt.Sprintf("the last requirement of %s is removed; yes deletes the spec and no keeps it, empty", j.main.Domain),
	}, string(j.main.Domain)) == Yes
}

// written is an operation's requirement as it would stand in the main spec.
func (j *job) written(o spec.Operation) version {
	v := versionOf(j.delta.Document, o.Requirement).mapped(j.links.toSpec)
	v.comments = j.newComments(o.Block)
	for i, part := range o.Parts {
		v.parts[i].comments = j.newComments(part)
		if part.Kind == spec.IsScenario && part.Form == spec.Keyword && part.Level > 0 {
			v.parts[i].head = spec.WithoutMarker(v.parts[i].head)
		}
	}
	return v
}

// newComments are the comments after a block of the delta, apart from
// commented-out requirements and comments that the spec has already.
func (j *job) newComments(b spec.Block) (text string) {
	for _, remark := range j.delta.RemarksAfter(b) {
		if !remark.HidesHeading && !j.specHas(remark.Text) {
			text += "\n" + remark.Text
		}
	}
	return text
}

// specHas reports whether each line of some text is in the spec already.
func (j *job) specHas(text string) bool {
	if j.specLines == nil {
		j.specLines = lineSet(spec.Normalize(j.doc.Text))
	}
	return hasAllLines(j.specLines, text)
}

func (j *job) fault(code diag.Code, line int, message, fix string) {
	j.Problems = append(j.Problems, diag.Error(code, line, message, fix).In(j.file))
}

func (j *job) record(o spec.Operation, e Effect) {
	e.Domain, e.File, e.Line, e.Notes = j.main.Domain, j.file, o.Line, j.delta.Notes(o.Requirement)
	if e.Op == "" {
		e.Op = o.Op
	}
	if e.Name == "" {
		e.Name = o.Name
	}
	if e.Subject() != o.Name {
		e.Remark = strings.TrimSuffix("the delta calls it "+diag.Quote(o.Name)+"; "+e.Remark, "; ")
	}
	j.Effects = append(j.Effects, e)
	definitions := ""
	if (o.Op == spec.Added || o.Op == spec.Modified) && (e.After != "" || e.Remark == alreadyThere) {
		definitions = j.bringDefinitions(o, j.delta.Text[o.Start:o.Last()])
	}
	if e.Op != spec.Renamed {
		j.Effects[len(j.Effects)-1].written = j.breaks.Restore(e.After + definitions)
	}
}

func (j *job) question(kind Kind, o spec.Operation, text string, stakes Stakes, offered ...Choice) Choice {
	return j.ask(Question{Kind: kind, Choices: offered, Text: text, File: j.file, Line: o.Line, Stakes: stakes},
		string(j.main.Domain)+"/"+spec.Slug(diag.Shorten(o.Name, 60)))
}
