package resolver

import (
	"cmp"
	"embed"
	"fmt"
	"path"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/evidence"
)

//go:embed instructions templates
var embedded embed.FS

// OverridesDir is where a project keeps its own <phase>.md and <phase>.template.md.
const OverridesDir = openspec.Dir + "/prompts"

// builtIn is "" where there is no such file.
func builtIn(file string) string {
	data, _ := embedded.ReadFile(file)
	return string(data)
}

// Template is the built-in template of a phase's artifact.
func Template(phase phases.ID) string { return builtIn("templates/" + string(phase) + ".md") }

// String is the block to paste into a prompt. It is empty where nothing applies.
func (r Resolution) String() string {
	var blocks []string
	if len(r.Skills) > 0 {
		blocks = append(blocks, "## Project Standards (auto-resolved)\n")
	}
	for _, s := range r.Skills {
		block := "### " + s.Name + "\n" + bullets(s.Rules)
		if s.isOnDisk {
			block += "In full: " + s.Path + "\n"
		}
		blocks = append(blocks, block)
	}
	if len(r.Conventions) > 0 {
		var lines []string
		for _, c := range r.Conventions {
			lines = append(lines, c.Path+": "+c.Notes)
		}
		blocks = append(blocks, "## Project Conventions\n\nRead these where they bear on your work:\n"+bullets(lines))
	}
	return strings.Join(blocks, "\n")
}

// Brief is what one run of a phase is about.
type Brief struct {
	Project disk.Disk
	// Prefix goes before the paths of the tree, where that is not in the project's root.
	Prefix string
	Config openspec.Config
	Schema openspec.Schema
	Graph  phases.Graph
	Change *openspec.Change
	// Specs are the main specs that the deltas are for.
	Specs []string
	// BuildsOn are the active changes that this one waits for.
	BuildsOn []openspec.Name
	// References are the other stores that the project's specs rest on.
	References []Reference
	Job        phases.Job
	// Commands are those that the agent is told of. IsLimited is set where it may run no others.
	Commands  []string
	IsLimited bool
	// Touched are the files of code that the change has written so far, from the project's root.
	Touched []string
	// Diff and Tests are for a verification: the change's code, and the tests that ran on it. EarlierTests ran before it.
	Diff                string
	Tests, EarlierTests evidence.Results
}

// Prompt is the whole text for a phase's agent, and the standards in it.
func (r *Registry) Prompt(b Brief) (string, Resolution, error) {
	instructions, template, err := b.guidance()
	if err != nil {
		return "", Resolution{}, err
	}
	standards, node := r.Resolve(b.query()), b.Job.Node
	var blocks []string
	section := func(title, text string) {
		if text = strings.TrimSpace(text); text != "" {
			blocks = append(blocks, "## "+title+"\n\n"+text+"\n")
		}
	}
	section("Failing Tests", b.failingTests())
	blocks = append(blocks, standards.String())
	section("Project Context", b.Config.Context)
	section("Referenced Specs", b.references())
	section("Project Rules for "+string(node.ID), bullets(b.Config.Rules[string(node.ID)]))
	task := fmt.Sprintf("You are doing the %s phase of the change %q, whose folder is `%s`.\n\n", node.ID, b.Change.Name, b.Prefix+b.Change.Name.Dir())
	task += strings.TrimSpace(instructions) + "\n"
	if node.Kind != phases.Applying {
		task += "\nWrite `" + b.Prefix + b.Change.Name.Path(node.Output()) + "`"
		if template != "" {
			task += " in this form, replacing each comment:\n\n" + spec.Fence("markdown", template)
		} else {
			task += ".\n"
		}
	}
	task += "\n" + builtIn("instructions/limits.md") + b.commands() + b.whatComesNext()
	if b.Job.InWorkspace {
		task += "\n" + builtIn("instructions/workspace.md")
	}
	section("Instructions", task)
	section("The Change's Goal", b.Change.Metadata.Goal)
	section("Tasks for This Run", bullets(b.Job.TaskLines()))
	section("Inputs", bullets(b.inputs()))
	section("Scenarios", b.scenarios())
	section("Evidence", b.Job.CommandOutput)
	section("Tests That Ran", b.testsThatRan())
	section("The Change's Code", b.diff())
	section("Answers", b.answers())
	section("Earlier Notes, Which Must Stay Met", b.earlierNotes())
	section("Revision Notes", b.Job.Notes)
	section("The Lines That the Notes Name", b.linesOfNotes())
	if len(b.Job.Problems) > 0 {
		section("Problems to Fix", bullets(strings.Split(b.Job.Problems[:min(len(b.Job.Problems), 30)].Error(), "\n")))
	}
	section("Result", builtIn("instructions/result.md"))
	return strings.TrimLeft(strings.Join(blocks, "\n"), "\n"), standards, nil
}

func (b Brief) earlierNotes() string {
	var lines []string
	for _, note := range b.Job.EarlierNotes {
		lines = append(lines, strings.Join(strings.Fields(note.File+" "+note.Text), " "))
	}
	return bullets(lines)
}

// guidance takes the project's own text first, then the schema's, then ours.
func (b Brief) guidance() (instructions, template string, err error) {
	node := b.Job.Node
	textOf := func(file string, f disk.File, readErr error) string {
		if problems := spec.Misencoded(f.Text()); problems != nil {
			readErr = problems.In(file)
		}
		err = cmp.Or(err, readErr)
		return spec.Normalize(f.Text())
	}
	read := func(file string) string {
		f, readErr := b.Project.Read(file, disk.MaxParsed)
		return textOf(file, f, readErr)
	}
	own := node.ID
	switch {
	case node.Kind == phases.Verifying:
		own = phases.Verify
	case node.IsDeltas() && b.Graph.OnlyDescribes:
		own = openspec.DescribeSchema
	case node.IsDeltas():
		own = phases.Specs
	case node.Artifact.HasDeltas:
		own = phases.Fix
	case b.Graph.WritesTasks(node):
		own = phases.Tasks
	}
	if template = read(path.Join(OverridesDir, string(node.ID)+".template.md")); template == "" && node.Artifact.Template != "" {
		f, readErr := b.Schema.Templates(node.Artifact.Template)
		template = textOf(node.Artifact.Template, f, readErr)
	}
	instructions = cmp.Or(read(path.Join(OverridesDir, string(node.ID)+".md")), node.Artifact.Instruction,
		builtIn("instructions/"+string(own)+".md"), node.Artifact.Description)
	if node.Kind == phases.Applying && b.Config.TDD {
		instructions = strings.TrimSpace(instructions) + "\n\n" + builtIn("instructions/tdd.md")
	}
	return instructions, cmp.Or(template, Template(own)), err
}

// inputs are paths, not texts: the agent reads what it needs.
func (b Brief) inputs() []string {
	var files []string
	if _, ok := b.Change.Files[openspec.IdeaFile]; ok {
		files = append(files, openspec.IdeaFile)
	}
	for _, n := range append(b.Graph.Before(b.Job.Node.ID), b.Job.Node) {
		files = append(files, n.Files(b.Change)...)
	}
	if _, ok := b.Change.Files[openspec.ProgressFile]; ok && b.Job.Node.WorksOnCode() {
		files = append(files, openspec.ProgressFile)
	}
	var inputs []string
	for _, file := range files {
		if line := "`" + b.Prefix + b.Change.Name.Path(file) + "`"; !slices.Contains(inputs, line) {
			inputs = append(inputs, line)
		}
	}
	for _, file := range b.Specs {
		inputs = append(inputs, "`"+b.Prefix+file+"` (the main spec as it stands)")
	}
	for _, name := range b.BuildsOn {
		inputs = append(inputs, "`"+b.Prefix+name.Dir()+"/` (a change that comes first; its deltas are not in the main specs yet)")
	}
	if b.Job.Node.IsPartOfPlan() && len(b.Specs) == 0 {
		inputs = append(inputs, "`"+b.Prefix+openspec.SpecsDir+"/` (the main specs, one folder for each domain)")
	}
	return inputs
}

var pathInText = spec.Pattern(`(?:^|[\s(\x60"'*|])((?:\./)?(?:[\w@.()\[\]-]+/)*(?:[\w\[\]-][\w.\[\]-]*\.[a-z]{1,8}|Dockerfile|Gemfile))\b`)

// isCodeFile reports whether what looks like a path is one of the code. "Node.js" is no file, and the workflow's own files say nothing of the code.
func isCodeFile(file string) bool {
	_, isProduct := techNamed[strings.ToLower(file)]
	isOutside := strings.HasPrefix(file, openspec.Dir+"/") || strings.HasPrefix(file, "..")
	return !isProduct && !isOutside && path.Ext(file) != ".md"
}

// query is the files that the change's artifacts name, and what the phase does.
func (b Brief) query() Query {
	var q Query
	const most = 200
	seen := map[string]bool{}
	name := func(text string) {
		for _, match := range pathInText().FindAllStringSubmatch(text, -1) {
			file := path.Clean(match[1])
			if !seen[file] && len(q.Files) < most && isCodeFile(file) {
				q.Files, seen[file] = append(q.Files, file), true
			}
		}
	}
	lines := b.Job.TaskLines()
	name(strings.Join(lines, "\n"))
	name(b.Change.Files[openspec.IdeaFile].Text())
	for _, n := range b.Graph.Nodes {
		for _, file := range n.Files(b.Change) {
			name(b.Change.Files[file].Text())
		}
	}
	// The artifacts only foretell the files. Once the tasks are done, those that were touched are known.
	if b.Job.Node.WorksOnCode() && len(lines) == 0 && len(b.Touched) > 0 {
		q.Files = b.Touched[:min(len(b.Touched), most)]
	}
	about := cmp.Or(spec.Parse(b.Change.Files[openspec.ProposalFile].Text()).Summary(), diag.Shorten(b.Change.Files[openspec.IdeaFile].Text(), 500))
	switch node := b.Job.Node; {
	case node.Kind == phases.Verifying:
		lines = []string{"Run tests", "Review the code"}
	case node.Kind == phases.Applying && b.Config.TDD:
		lines = append(lines, "Write tests")
	case node.ID == phases.Design:
		lines = []string{"Design the architecture"}
	}
	q.Task = strings.Join(append(append(lines, sentences(squeeze(about))...), strings.ReplaceAll(string(b.Change.Name), "-", " ")), "\n")
	return q
}
