package phases

import (
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/phases/approvals"
)

// ID names a phase.
type ID string

// The phases of the built-in schemas.
const (
	Explore  ID = "explore"
	Proposal ID = "proposal"
	Specs    ID = "specs"
	Design   ID = "design"
	Tasks    ID = "tasks"
	Fix      ID = "fix"
	Apply    ID = "apply"
	Verify   ID = "verify"
	Archive  ID = "archive"
)

// Box is the label of the phase's box with that verb.
func (id ID) Box(verb approvals.Verb) approvals.Label {
	return approvals.Label{Verb: verb, Subject: string(id)}
}

// Kind is the rule by which a phase is done.
type Kind string

const (
	Exploring Kind = "exploring"
	Planning  Kind = "planning"
	Applying  Kind = "applying"
	Verifying Kind = "verifying"
	Archiving Kind = "archiving"
)

// Node is a phase in the graph.
type Node struct {
	ID       ID
	Kind     Kind
	Needs    []ID
	Artifact openspec.Artifact
	// Essential is set for the phase that says what the change is, which cannot be skipped.
	Essential bool
	// FollowsCode is set for an artifact, such as a retrospective, that comes after the tasks and that apply does not need.
	FollowsCode bool
}

// IsPartOfPlan reports whether the phase only writes about the change, and no code.
func (n Node) IsPartOfPlan() bool { return n.Kind == Exploring || n.Kind == Planning }

// WorksOnCode reports whether the phase edits or tests the project's code.
func (n Node) WorksOnCode() bool { return n.Kind == Applying || n.Kind == Verifying }

// HasPrompt reports whether an agent can do the phase. The archive is specwatch's own.
func (n Node) HasPrompt() bool { return n.Kind != Archiving }

// IsDeltas reports whether the phase's artifact is the delta specs, and nothing else.
func (n Node) IsDeltas() bool { return strings.HasPrefix(n.Artifact.Generates, "specs/") }

// WritesDeltas reports whether the phase owns the delta specs, alone or beside a file of its own.
func (n Node) WritesDeltas() bool { return n.IsDeltas() || n.Artifact.HasDeltas }

// Owns reports whether a file of the change is taken back whole from the phase's workspace. Of the task list, only the ticks are.
func (n Node) Owns(file string) bool {
	switch {
	case n.Kind == Applying:
		return file == openspec.ProgressFile
	case n.WritesDeltas():
		return openspec.MayBeDelta(file) || n.Artifact.Matches(file)
	}
	return n.Artifact.Matches(file)
}

// Files lists the phase's files in a change.
func (n Node) Files(c *openspec.Change) (files []string) {
	if n.WritesDeltas() {
		for _, source := range c.Deltas {
			files = append(files, c.Local(source.File))
		}
	}
	if n.IsDeltas() {
		return files
	}
	for file := range c.Files {
		if n.Artifact.Matches(file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// Output is the file that the phase writes, for people to read.
func (n Node) Output() string {
	switch {
	case n.Kind == Exploring:
		return "exploration.md"
	case n.IsDeltas():
		return "specs/<domain>/spec.md"
	}
	return n.Artifact.Generates
}

// Graph is a workflow. Each node comes after those that it needs.
type Graph struct {
	Nodes    []Node
	TaskList string // the file that apply works through, or a pattern for several
	// OnlyDescribes is set where the change has specs for code that exists, and so nothing to apply.
	OnlyDescribes bool
	// IsShort is set where the plan is one phase, with no explore.
	IsShort bool
}

// GraphOf makes a planning phase of each artifact of a schema. It puts
// explore before them, unless the schema is a short one, and apply, verify and the archive after them.
func GraphOf(schema openspec.Schema) Graph {
	g := Graph{TaskList: schema.TaskList(), OnlyDescribes: schema.OnlyDescribes, IsShort: schema.IsShort}
	g.Nodes = make([]Node, 0, len(schema.Artifacts)+4)
	var planning, beforePlanning []ID
	for _, a := range schema.Artifacts {
		planning = append(planning, ID(a.ID))
	}
	if !slices.Contains(planning, Explore) && !schema.IsShort {
		beforePlanning = []ID{Explore}
		notes := openspec.Artifact{Generates: "{exploration,explore}.md"}
		g.Nodes = append(g.Nodes, Node{ID: Explore, Kind: Exploring, Artifact: notes})
	}
	for i, a := range schema.Artifacts {
		node := Node{ID: ID(a.ID), Kind: Planning, Needs: idsOr(a.Requires, beforePlanning), Artifact: a}
		// A schema with no proposal says what the change is in its first artifact.
		node.Essential = node.ID == Proposal || i == 0 && !slices.Contains(planning, Proposal)
		g.Nodes = append(g.Nodes, node)
	}
	verify := Verify
	if slices.Contains(planning, Verify) {
		verify = "verification" // the schema has taken the name
	}
	taskList := openspec.Artifact{Generates: g.TaskList, Instruction: schema.Apply.Instruction}
	report := openspec.Artifact{Generates: openspec.VerifyReportFile}
	g.Nodes = append(g.Nodes, Node{ID: Apply, Kind: Applying, Needs: idsOr(schema.Apply.Requires, planning), Artifact: taskList})
	later := g.takeThoseAfterCode(verify)
	g.Nodes = append(g.Nodes, Node{ID: verify, Kind: Verifying, Needs: []ID{Apply}, Artifact: report})
	g.Nodes = append(g.Nodes, later...)
	g.Nodes = append(g.Nodes, Node{ID: Archive, Kind: Archiving, Needs: slices.Concat(planning, []ID{verify})})
	return g
}

// takeThoseAfterCode takes out the phases that follow the code, and has them wait for its verification.
func (g *Graph) takeThoseAfterCode(verify ID) (later []Node) {
	if len(g.Before(Apply)) == len(g.Nodes)-1 {
		return nil // apply needs them all
	}
	var others []Node
	for _, n := range g.Nodes {
		isForApply := slices.ContainsFunc(g.Before(Apply), func(needed Node) bool { return needed.ID == n.ID })
		if n.Kind != Planning || isForApply || !slices.ContainsFunc(g.Before(n.ID), g.WritesTasks) {
			others = append(others, n)
			continue
		}
		n.FollowsCode, n.Needs = true, append(slices.Clone(n.Needs), verify)
		later = append(later, n)
	}
	g.Nodes = others
	return later
}

// Tracks reports whether a file of a change is a task list.
func (g Graph) Tracks(file string) bool {
	return openspec.Artifact{Generates: g.TaskList}.Matches(file)
}

// WritesTasks reports whether a phase's artifact is the task list, or one of them.
func (g Graph) WritesTasks(n Node) bool {
	return n.Kind == Planning && (n.Artifact.Matches(g.TaskList) || g.Tracks(n.Artifact.Generates))
}

// idsOr gives the phases that are named, or the usual ones where none is.
func idsOr(names []string, usual []ID) []ID {
	if len(names) == 0 {
		return usual
	}
	var ids []ID
	for _, name := range names {
		ids = append(ids, ID(name))
	}
	return ids
}

// Node finds a phase by its name as people type it: "Specs", "spec", "design.md".
func (g Graph) Node(name string) (Node, bool) {
	name = strings.TrimSuffix(strings.ToLower(name), ".md")
	for _, spelling := range []string{name, name + "s"} {
		for _, n := range g.Nodes {
			if strings.EqualFold(string(n.ID), spelling) {
				return n, true
			}
		}
	}
	return Node{}, false
}

// BuiltInPhase finds a phase of any built-in schema by its name.
func BuiltInPhase(name string) (ID, bool) {
	if strings.EqualFold(name, string(Fix)) {
		return Fix, true
	}
	n, isKnown := GraphOf(openspec.BuiltIn()).Node(name)
	return n.ID, isKnown
}

// NodeOfKind is the first phase of a kind. Every graph has one that applies, one that verifies and one that archives.
func (g Graph) NodeOfKind(kind Kind) Node {
	return g.Nodes[slices.IndexFunc(g.Nodes, func(n Node) bool { return n.Kind == kind })]
}

// respell spells the phase in a label as the graph does.
func (g Graph) respell(label approvals.Label) approvals.Label {
	n, found := g.Node(label.Subject)
	if found && label.Verb != approvals.Answer {
		label.Subject = string(n.ID)
	}
	return label
}

// Names lists the phases.
func (g Graph) Names() []string {
	var names []string
	for _, n := range g.Nodes {
		names = append(names, string(n.ID))
	}
	return names
}

// DefaultGates are the planning phases and the archive.
func (g Graph) DefaultGates() []ID {
	var gates []ID
	for _, n := range g.Nodes {
		if n.Kind == Planning || n.Kind == Archiving {
			gates = append(gates, n.ID)
		}
	}
	return gates
}

// Before lists all the phases that a phase needs, directly or not, in the graph's order.
func (g Graph) Before(id ID) []Node {
	needed := []ID{id}
	before := make([]Node, 0, len(g.Nodes))
	for _, n := range slices.Backward(g.Nodes) {
		if !slices.Contains(needed, n.ID) {
			continue
		}
		needed = append(needed, n.Needs...)
		if n.ID != id {
			before = append(before, n)
		}
	}
	slices.Reverse(before)
	return before
}
