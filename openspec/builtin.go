package openspec

import "go.yaml.in/yaml/v3"

// The names of the built-in schemas. A project's own of the same name takes its place.
const (
	DefaultSchema = "spec-driven"
	// FixSchema is the short path, and DescribeSchema writes specs for code that exists.
	FixSchema      = "fix"
	DescribeSchema = "describe"
)

var builtIns = map[string]func() Schema{DefaultSchema: BuiltIn, FixSchema: fixSchema, DescribeSchema: describeSchema}

const deltaFiles = "specs/**/*.md"

// BuiltIn is the default workflow.
func BuiltIn() Schema {
	s := Schema{Name: DefaultSchema, Artifacts: []Artifact{
		{ID: "proposal", Generates: ProposalFile},
		{ID: "specs", Generates: deltaFiles, Requires: []string{"proposal"}},
		{ID: "design", Generates: "design.md", Requires: []string{"proposal"}},
		{ID: "tasks", Generates: TasksFile, Requires: []string{"specs", "design"}},
	}}
	s.Apply.Requires, s.Apply.Tracks = []string{"tasks"}, TasksFile
	return s
}

func fixSchema() Schema {
	s := Schema{Name: FixSchema, IsShort: true, Artifacts: []Artifact{{ID: "fix", Generates: FixFile, HasDeltas: true}}}
	s.Apply.Tracks = FixFile
	return s
}

func describeSchema() Schema {
	return Schema{Name: DescribeSchema, IsShort: true, OnlyDescribes: true, Artifacts: []Artifact{{ID: "specs", Generates: deltaFiles}}}
}

// WriteMetadata is for a new change. That comes before its first artifact, which would else set off the project's usual workflow.
func (t *Tree) WriteMetadata(name Name, metadata Metadata) error {
	text, err := yaml.Marshal(metadata)
	if err != nil {
		return err
	}
	return t.Write(name.Path(MetadataFile), text)
}
