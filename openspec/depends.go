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

var (
	dependsKey = spec.Pattern(`(?im)^["']?depends[_ -]?on\b`)
	// strayKey is the key as only front matter has it. "Depends on:" is a common thing to write in prose.
	strayKey = spec.Pattern(`^depends_on\s*[:：]`)
)

// readDependencies looks in the artifact that says what the change is.
func (c *Change) readDependencies() {
	for _, file := range []string{ProposalFile, FixFile} {
		if !c.readFrontMatter(file) {
			c.findStrayKey(file)
		}
	}
}

// readFrontMatter reports whether it has dealt with a key depends_on.
func (c *Change) readFrontMatter(file string) (hasKey bool) {
	front, _ := spec.CutFrontMatter(strings.TrimLeft(c.Files[file].Text(), " \t\r\n"))
	if front == "" || !dependsKey().MatchString(front) {
		return false
	}
	root, problems := ParseYAML(front)
	c.Problems = append(c.Problems, problems.In(c.Name.Path(file))...)
	for key, list := range root.entries() {
		if dependsKey().MatchString(key.Text()) {
			hasKey = true
			c.addDependencies(file, list)
		}
	}
	return hasKey || problems != nil
}

func (c *Change) findStrayKey(file string) {
	text := c.Files[file].Text()
	if !strings.Contains(text, "depends_on") {
		return
	}
	for line := range spec.Lines(text) {
		if line.Zone != spec.Fenced && strayKey().MatchString(line.Text) {
			const fix = `Open the file with three lines: "---", "depends_on: [add-login]" and "---".`
			c.Problems = append(c.Problems, diag.Error(diag.BadYAML, line.Number, "depends_on is not read here, or in this form", fix).In(c.Name.Path(file)))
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
