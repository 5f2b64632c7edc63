package phases

import (
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// Snapshot is everything that a decision depends on.
type Snapshot struct {
	Change *openspec.Change
	Graph  Graph
	Gates  []ID
	Specs  merge.Specs
	Local  Local
	// Problems are those of the project, such as its config. An error holds up the archive.
	Problems diag.Problems
	// Edited is set when an artifact or a tick has changed since the last look.
	Edited bool
	// Inherited are the ticks that git has committed. A hand-typed line among
	// them may have been typed anywhere, for any text.
	Inherited func() []Tick
	// Commands identifies the build and test commands; it is "" with none.
	// Untrusted is set while one of them awaits trust.
	Commands  Digest
	Untrusted bool
	// Agents, if set, says which phases have an agent.
	Agents func(ID) bool
	// Ended is the run that has just ended, if one has.
	Ended Ending
	// Told is a result from an agent that specwatch did not start.
	Told    Told
	Actor   string
	Request Request
}

// Request is what a person asks for through a command. It ticks the same boxes as an editor.
type Request struct {
	Ticks []Ask
	// Answer overrides the answers in the sheet.
	Answer merge.Answerer
	// Yes approves the open gates and skips the planning phases that have no file.
	Yes bool
	// Force waives open tasks and a verification that has not passed.
	Force bool
}

// Ask is one box to tick.
type Ask struct {
	Label
	Note string
	// Digest, if set, is what the person saw. The tick is refused if the box has moved on.
	Digest Digest
}

// Phase is a phase and its state.
type Phase struct {
	ID    ID    `json:"id"`
	State State `json:"state"`
}

// Event is something that happened to a change: "approve proposal".
type Event struct {
	Verb  Verb // of the box that was ticked, if one was
	Phase ID
	Text  string
	Body  string
}

// Decision is where a change stands, and what to do about it.
type Decision struct {
	Phases   []Phase
	Tasks    spec.Tasks
	Merge    merge.Result
	Problems diag.Problems
	// Invalid are the problems that validation reports: those of the files, not of the gates.
	Invalid diag.Problems
	Sheet   Sheet
	Local   Local
	Events  []Event
	// Asked is set where a request ticked something, which may add notes to the sheet.
	Asked bool
	// Refusals say why the request cannot be met.
	Refusals diag.Problems
	// Archive is set when the change is to be archived now; else Obstacles say why not.
	Archive   bool
	Obstacles diag.Problems
	Waived    []string
	// Jobs are the runs to start, and Stops the phases whose runs are to end.
	Jobs  []Job
	Stops []ID

	// faults are what a phase has to put right.
	faults   map[ID]diag.Problems
	evidence string
}

// State is the state of one phase.
func (d Decision) State(id ID) State {
	if i := slices.IndexFunc(d.Phases, func(p Phase) bool { return p.ID == id }); i >= 0 {
		return d.Phases[i].State
	}
	return ""
}

type decider struct {
	Snapshot
	Decision
	found        Sheet
	claimed      map[int]bool // the found boxes that a gate has looked at
	served       map[Label]bool
	tickedBy     map[Label]string
	marks        map[ID]mark
	notices      []string
	answers      []Box
	artifacts    map[ID]artifact
	through      map[ID]bool // done or skipped, and so is everything before it
	taskProblems diag.Problems
	forwarding   bool
	todo         []string
}

// Decide works out a change's state from its files and local state.
func Decide(s Snapshot) Decision {
	d := newDecider(s)
	d.mergeDeltas()
	for _, n := range s.Graph.Nodes {
		d.artifacts[n.ID] = d.artifactOf(n)
		d.faults[n.ID] = d.artifacts[n.ID].problems.Errors()
	}
	d.validate()
	d.conclude()
	d.hear()
	forward := d.look(Label{Verb: FastForward}, DigestOf(FastForward), anyTime)
	d.forwarding = forward.Ticked
	rules := map[Kind]func(Node, bool) State{Exploring: d.explore, Planning: d.plan, Applying: d.apply, Verifying: d.verify, Archiving: d.archive}
	for _, n := range s.Graph.Nodes {
		if n.Kind == Applying {
			d.showIf(forward.Ticked || slices.ContainsFunc(d.Phases, Phase.pending), forward.Box)
		}
		reached := !slices.ContainsFunc(n.Needs, func(id ID) bool { return !d.through[id] })
		todo := len(d.todo)
		state := d.delegate(n, rules[n.Kind](n, reached), reached, todo)
		d.through[n.ID] = reached && (state == Done || state == Skipped)
		if !reached && state != Skipped && state != Running {
			state = Blocked
		}
		d.Phases = append(d.Phases, Phase{n.ID, state})
	}
	for _, box := range d.answers {
		d.showIf(true, box)
	}
	d.Asked = len(d.served) > 0
	d.leftOvers()
	d.noteTicks()
	d.compose()
	return d.Decision
}

func (p Phase) pending() bool { return p.State != Done && p.State != Skipped }

func newDecider(s Snapshot) *decider {
	d := &decider{
		Snapshot: s, found: ParseSheet(s.Change.Files[openspec.ApprovalsFile].Text()),
		claimed: map[int]bool{}, served: map[Label]bool{}, tickedBy: map[Label]string{},
		artifacts: map[ID]artifact{}, through: map[ID]bool{},
	}
	d.Decision.Local = s.Local.carried()
	// In a sheet that is in conflict or cannot be read, no tick counts and none can be added.
	if faults := slices.DeleteFunc(s.Change.Problems.Errors(), func(p diag.Problem) bool { return p.File != s.Change.Name.Path(openspec.ApprovalsFile) }); len(faults) > 0 {
		if d.found, d.Request, d.Snapshot.Local.Ticks = (Sheet{}), (Request{}), nil; len(s.Request.Ticks) > 0 {
			d.Refusals = faults
		}
		d.wait(true, "mend "+openspec.ApprovalsFile)
	}
	d.faults = map[ID]diag.Problems{}
	d.Sheet = Sheet{Title: string(s.Change.Name), Above: d.found.Above, Below: slices.Clone(d.found.Below)}
	for i := range d.found.Boxes {
		d.found.Boxes[i].Label = s.Graph.spelled(d.found.Boxes[i].Label)
	}
	d.Request.Ticks = slices.Clone(d.Request.Ticks)
	for i := range d.Request.Ticks {
		d.Request.Ticks[i].Label = s.Graph.spelled(d.Request.Ticks[i].Label)
	}
	d.readMessages()
	if list, ok := s.Change.Files[s.Graph.TaskList]; ok {
		d.Tasks, d.taskProblems = spec.ParseTasks(list.Text())
		d.taskProblems = d.taskProblems.In(s.Change.Name.Path(s.Graph.TaskList))
	}
	return d
}

func (g Graph) spelled(l Label) Label {
	if n, ok := g.Node(l.Subject); ok && l.Verb != Answer {
		l.Subject = string(n.ID)
	}
	return l
}

// validate gathers what is wrong with the files themselves.
func (d *decider) validate() {
	all := slices.Concat(d.Snapshot.Problems, d.Change.Problems, d.Merge.Findings())
	for _, n := range d.Graph.Nodes {
		if n.Kind == Planning {
			all = append(all, d.artifacts[n.ID].problems...)
		}
		if _, idea := d.Change.Files[openspec.IdeaFile]; n.Essential && !idea && !d.artifacts[n.ID].exists() {
			all = append(all, diag.Warning(diag.Empty, 0, "the file is missing", "Write it.").In(d.Change.Name.Path(n.Output())))
		}
	}
	seen := make(map[diag.Problem]bool, len(all))
	d.Invalid = slices.DeleteFunc(all, func(p diag.Problem) bool {
		again := seen[p]
		seen[p] = true
		return again
	})
	slices.SortStableFunc(d.Invalid, func(a, b diag.Problem) int { return strings.Compare(string(a.Level), string(b.Level)) })
	d.Decision.Problems = slices.Concat(d.Invalid, d.Decision.Problems)
}

// wait notes what a phase is waiting for, which is also what keeps the change from the archive.
func (d *decider) wait(reached bool, todo string, obstacles ...diag.Problem) {
	if reached && todo != "" && !slices.Contains(d.todo, todo) {
		d.todo = append(d.todo, todo)
	}
	for _, p := range obstacles {
		if p.Level = diag.ErrorLevel; !slices.Contains(d.Obstacles, p) {
			d.Obstacles = append(d.Obstacles, p)
		}
	}
}

func (d *decider) problem(code diag.Code, file string, line int, message, fix string) diag.Problem {
	return diag.Error(code, line, message, fix).In(d.Change.Name.Path(file))
}
