package openspec

import (
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Dependency is an entry of depends_on in a change's front matter.
type Dependency struct {
	Name Name
	// File is where it stands, from the project's root.
	File string
	Line int
}

var dependsKey = spec.Pattern(`(?im)^["']?depends[_-]?on\b`)

// readDependencies looks in the artifact that says what the change is.
func (c *Change) readDependencies() {
	for _, file := range []string{ProposalFile, FixFile} {
		front, _ := spec.CutFrontMatter(strings.TrimLeft(c.Files[file].Text(), " \t\r\n"))
		if front == "" || !dependsKey().MatchString(front) {
			continue
		}
		root, problems := ParseYAML(front)
		c.Problems = append(c.Problems, problems.In(c.Name.Path(file))...)
		for key, list := range root.entries() {
			if dependsKey().MatchString(key.Text()) {
				c.addDependencies(file, list)
			}
		}
	}
}

func (c *Change) addDependencies(file string, list Node) {
	for _, item := range list.Items() {
		if !item.isScalar() {
			problem := diag.Error(diag.BadYAML, item.line(), "depends_on takes the names of changes", "Write it as depends_on: [add-login].")
			c.Problems = append(c.Problems, problem.In(c.Name.Path(file)))
			continue
		}
		for name := range strings.SplitSeq(item.Text(), ",") {
			if name = strings.TrimSpace(name); name != "" && name != "none" {
				c.DependsOn = append(c.DependsOn, Dependency{Name(name), c.Name.Path(file), item.line()})
			}
		}
	}
}
