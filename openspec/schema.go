package openspec

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

// Artifact is a planning phase: what it writes, and after which others.
type Artifact struct {
	ID          string   `yaml:"id"`
	Generates   string   `yaml:"generates"` // a path or glob in the change's folder
	Description string   `yaml:"description"`
	Template    string   `yaml:"template"` // a file of the schema's templates/
	Instruction string   `yaml:"instruction"`
	Requires    []string `yaml:"requires"`
	// HasDeltas is set for a built-in artifact whose phase may write delta specs beside it.
	HasDeltas bool `yaml:"-"`
}

// Matches reports whether a file of the change belongs to the artifact.
func (a Artifact) Matches(file string) bool {
	if IsGenerated(file) {
		return false
	}
	return file == a.Generates || doublestar.MatchUnvalidated(a.Generates, file)
}

// Schema is a workflow, in OpenSpec's schema.yaml format. Its artifacts come
// after those that they require.
type Schema struct {
	Name string `yaml:"-"`
	// Templates has the text of the artifacts' templates, by their names.
	Templates func(name string) (disk.File, error) `yaml:"-"`
	// IsShort is set for a workflow that has no explore, and OnlyDescribes for one that writes specs for code as it is.
	IsShort       bool       `yaml:"-"`
	OnlyDescribes bool       `yaml:"-"`
	Artifacts     []Artifact `yaml:"artifacts"`
	Apply         struct {
		Requires    []string `yaml:"requires"`
		Tracks      string   `yaml:"tracks"` // the task list
		Instruction string   `yaml:"instruction"`
	} `yaml:"apply"`
}

// TaskList is the file that apply works through, or a pattern for several.
func (s Schema) TaskList() string {
	if i := slices.IndexFunc(s.Artifacts, func(a Artifact) bool { return a.ID == "tasks" }); s.Apply.Tracks == "" && i >= 0 {
		return s.Artifacts[i].Generates
	}
	return cmp.Or(s.Apply.Tracks, TasksFile)
}

// Tracks reports whether a file of a change is a task list.
func (s Schema) Tracks(file string) bool { return Artifact{Generates: s.TaskList()}.Matches(file) }

// Schema reads the project's schema of that name, else the one in the user's folder of schemas, else gives the built-in one.
// With problems, it gives the default so that a change can still be shown.
func (t *Tree) Schema(name, usersDir string) (Schema, diag.Problems) {
	name = cmp.Or(name, DefaultSchema)
	inProject, ofUser := path.Join(SchemasDir, name), filepath.Join(usersDir, name)
	users := disk.At(ofUser).GuardedWith(t.Disk)
	switch {
	case !Name(name).Valid():
	case t.Exists(inProject + "/" + schemaFile):
		return readSchema(name, t.Disk, inProject, inProject)
	case usersDir != "" && users.Exists(schemaFile):
		return readSchema(name, users, ".", filepath.ToSlash(ofUser))
	case builtIns[name] != nil:
		return builtIns[name](), nil
	}
	fix := fmt.Sprintf("Add %s/<name>/%s, or choose %s.", SchemasDir, schemaFile, DefaultSchema)
	return BuiltIn(), diag.Problems{diag.Error(diag.UnknownSchema, 0, "there is no schema "+diag.Quote(name), fix)}
}

const schemaFile = "schema.yaml"

// readSchema reads the schema in a folder, which problems name as shownDir.
func readSchema(name string, from disk.Disk, dir, shownDir string) (Schema, diag.Problems) {
	shown := path.Join(shownDir, schemaFile)
	f, err := from.Read(path.Join(dir, schemaFile), disk.MaxParsed)
	if err != nil {
		problem := disk.Unreadable(shown, err)
		problem.File = shown
		return BuiltIn(), diag.Problems{problem}
	}
	s := Schema{Name: name}
	s.Templates = func(template string) (disk.File, error) {
		return from.Read(path.Join(dir, "templates", template), disk.MaxParsed)
	}
	problems := ReadYAML(f.Text(), &s)
	if problems == nil {
		s.cleanPaths()
		problems = s.check(f.Text())
	}
	if problems != nil {
		return BuiltIn(), problems.In(shown)
	}
	return s, nil
}

// cleanPaths reads "./proposal.md" and "specs\*.md" as they are meant.
func (s *Schema) cleanPaths() {
	clean := func(file *string) {
		if *file != "" {
			*file = path.Clean(strings.ReplaceAll(*file, `\`, "/"))
		}
	}
	clean(&s.Apply.Tracks)
	for i := range s.Artifacts {
		clean(&s.Artifacts[i].Generates)
		clean(&s.Artifacts[i].Template)
	}
}

var artifactID = spec.Pattern(`^[\p{L}\p{N}][\p{L}\p{N}_.-]*$`)

var extendedGlob = spec.Pattern(`[@+!?*]\(|\([^)]*\|`)

// check finds a schema's faults, and puts its artifacts in order.
func (s *Schema) check(text string) (problems diag.Problems) {
	fault := func(id string, code diag.Code, message, fix string) {
		line := 1
		if at := regexp.MustCompile(`(?m)\bid:\s*["']?` + regexp.QuoteMeta(id) + `["']?\s*(?:[,#}]|$)`).FindStringIndex(text); at != nil {
			line += strings.Count(text[:at[0]], "\n")
		}
		problems = append(problems, diag.Error(code, line, message, fix))
	}
	const most = 100
	if len(s.Artifacts) == 0 || len(s.Artifacts) > most {
		fault("", diag.BadSchema, fmt.Sprintf("a schema has 1 to %d artifacts", most), "List them under artifacts, each with id and generates.")
		return problems
	}
	known := map[string]bool{}
	for _, a := range s.Artifacts {
		switch {
		case !artifactID().MatchString(a.ID) || known[strings.ToLower(a.ID)] || slices.Contains([]string{"apply", "archive"}, strings.ToLower(a.ID)):
			fault(a.ID, diag.BadSchema, "the artifact id "+diag.Quote(a.ID)+" is missing, taken or more than one word", "Give it a word of its own.")
		case !fs.ValidPath(a.Generates) || a.Generates == "." || !doublestar.ValidatePattern(a.Generates) || a.Template != "" && !fs.ValidPath(a.Template):
			fault(a.ID, diag.BadSchema, "generates or template of "+diag.Quote(a.ID)+" is not a path inside its folder", `Use a relative path, such as "research.md".`)
		}
		known[strings.ToLower(a.ID)] = true
	}
	for _, a := range append(slices.Clone(s.Artifacts), Artifact{ID: "apply", Generates: s.Apply.Tracks}) {
		if extendedGlob().MatchString(a.Generates) {
			fault(a.ID, diag.BadSchema, "the pattern "+diag.Quote(a.Generates)+" has a group in brackets, which specwatch cannot match", `Write a choice as "{api,web}/tasks.md".`)
		}
	}
	has := func(among []Artifact, id string) bool {
		return slices.ContainsFunc(among, func(a Artifact) bool { return a.ID == id })
	}
	for _, a := range append(slices.Clone(s.Artifacts), Artifact{ID: "apply", Requires: s.Apply.Requires}) {
		for _, id := range a.Requires {
			if !has(s.Artifacts, id) {
				fault(a.ID, diag.UnknownArtifact, fmt.Sprintf("%s requires %s, which the schema does not have", diag.Quote(a.ID), diag.Quote(id)), "Correct the name, or add that artifact.")
			}
		}
	}
	var ordered []Artifact
	for waiting := slices.Clone(s.Artifacts); len(waiting) > 0 && problems == nil; {
		i := slices.IndexFunc(waiting, func(a Artifact) bool {
			return !slices.ContainsFunc(a.Requires, func(id string) bool { return !has(ordered, id) })
		})
		if i < 0 {
			loop := cycle(waiting)
			fault(loop[0], diag.SchemaCycle, "the artifacts require each other in a cycle: "+strings.Join(loop, " -> "), "Remove one of these requires.")
			break
		}
		ordered = append(ordered, waiting[i])
		waiting = slices.Delete(waiting, i, i+1)
	}
	s.Artifacts = ordered
	return problems
}

// cycle finds a loop among artifacts that each require another of them.
func cycle(stuck []Artifact) []string {
	var trail []string
	for a := stuck[0]; ; {
		if i := slices.Index(trail, a.ID); i >= 0 {
			return append(trail[i:], a.ID)
		}
		trail = append(trail, a.ID)
		a = stuck[slices.IndexFunc(stuck, func(next Artifact) bool { return slices.Contains(a.Requires, next.ID) })]
	}
}
