package openspec

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// Metadata is a change's .openspec.yaml.
type Metadata struct {
	Schema    string `yaml:"schema"`
	SkipSpecs bool   `yaml:"skip_specs,omitempty"`
	Retire    bool   `yaml:"retire_capabilities,omitempty"`
	Goal      string `yaml:"goal,omitempty"`
}

// Change is a change's folder as it was at one moment.
type Change struct {
	Name Name
	// Files holds the Markdown files, the metadata, the base and whatever a
	// schema's phases generate, by their path in the folder.
	Files map[string]disk.File
	// Attachments are the other files, which are kept but not read.
	Attachments []string
	Metadata    Metadata
	DependsOn   []Dependency
	Deltas      []merge.Source
	Base        merge.Base
	// texts are the attachments that may be Markdown under another extension.
	texts []merge.Other
	// artifacts are the files that the change's schema generates, beside the deltas.
	artifacts []Artifact
	// Problems are those of the folder itself, not of what its files say.
	Problems diag.Problems
}

// Load reads a change. Whatever cannot be read becomes a problem.
func (t *Tree) Load(name Name) *Change {
	c := &Change{Name: name, Files: map[string]disk.File{}}
	unreadable := t.walk(name.Dir(), func(file string, e fs.DirEntry) {
		if parsed(file) {
			t.include(c, file)
			return
		}
		info, err := t.Stat(name.Path(file))
		if disk.Absent(err) {
			return
		}
		problem, refused := diag.Problem{}, err != nil
		if refused {
			problem = disk.Unreadable(name.Path(file), err)
		} else {
			problem, refused = disk.Refusal(name.Path(file), info, disk.MaxAttachment)
		}
		if !refused {
			t.peekAt(c, file)
			if c.Attachments = append(c.Attachments, file); IsOtherVersion(file) {
				c.Problems = append(c.Problems, diag.Warning(diag.OtherVersion, 0, "this is another version of a file, from the store, that could not replace it",
					"Take what you need from it, then delete it.").In(name.Path(file)))
			}
			return
		}
		// An attachment that cannot be kept only warns, unless it may be a link to deltas.
		if e.Type()&fs.ModeSymlink == 0 || !MayBeDelta(file) {
			problem.Level = diag.WarningLevel
		}
		c.Problems = append(c.Problems, problem)
	})
	c.Problems = slices.Concat(c.Problems, unreadable, c.misplaced())
	c.interpret()
	return c
}

// misplaced finds a file where a folder belongs, and a change where none does.
func (c *Change) misplaced() (problems diag.Problems) {
	if slices.ContainsFunc(c.texts, func(text merge.Other) bool { return text.File == c.Name.Path(deltaFolder) && !spec.IsMarker(text.Text) }) {
		const message, fix = "this is a file, where the folder of deltas belongs", "Move its text to specs/<domain>/spec.md, or delete it."
		problems = append(problems, diag.Error(diag.NotAFile, 0, message, fix).In(c.Name.Path(deltaFolder)))
	}
	for _, folder := range nestedChanges(slices.AppendSeq(slices.Clone(c.Attachments), maps.Keys(c.Files))) {
		problems = append(problems, c.Name.NestedProblem(folder))
	}
	return problems
}

func (t *Tree) include(c *Change, file string) {
	if f, err := t.Read(c.Name.Path(file), disk.MaxParsed); err != nil {
		c.Problems = append(c.Problems, disk.Unreadable(c.Name.Path(file), err))
	} else if f.Data != nil {
		c.Files[file] = f.Decoded()
	}
}

// peekAt reads an attachment that may be a delta which was saved under the wrong extension.
func (t *Tree) peekAt(c *Change, file string) {
	extension := strings.ToLower(path.Ext(file))
	isText := slices.Contains([]string{".markdown", ".mdx", ".mdown", ".mkd"}, extension)
	isPlacedAsDelta := MayBeDelta(file) || slices.Contains(looseNames, stem(strings.TrimSuffix(file, path.Ext(file))))
	if isText || isPlacedAsDelta && (extension == ".txt" || extension == "") {
		f, _ := t.Read(c.Name.Path(file), disk.MaxParsed) // a larger one is no delta
		c.texts = append(c.texts, merge.Other{File: c.Name.Path(file), Text: f.Text()})
	}
}

// Complete reads the attachments that are artifacts under a schema.
func (t *Tree) Complete(c *Change, schema Schema) {
	c.artifacts = schema.Artifacts
	c.Problems = append(c.Problems, c.misnamed(schema)...)
	c.Attachments = slices.DeleteFunc(c.Attachments, func(file string) bool {
		generated := schema.Tracks(file) || slices.ContainsFunc(schema.Artifacts, func(a Artifact) bool { return a.Matches(file) })
		if generated {
			t.include(c, file)
		}
		return generated
	})
}

// misnamed finds a task list or a report under nearly its name, which would else hold nothing up.
func (c *Change) misnamed(schema Schema) (problems diag.Problems) {
	for _, file := range slices.AppendSeq(slices.Clone(c.Attachments), maps.Keys(c.Files)) {
		meant := strings.ToLower(strings.TrimSuffix(file, ".txt"))
		meant = strings.ReplaceAll(strings.ReplaceAll(meant, "_", "-"), " ", "-")
		isNear := meant != file && (meant == VerifyReportFile || meant == schema.TaskList()) && !c.Has(meant)
		if isNear && !schema.Tracks(file) && !c.isArtifact(file) {
			problems = append(problems, diag.Error(diag.BadName, 0, "this file is not read under this name", "Rename it to "+meant+".").In(c.Name.Path(file)))
		}
	}
	return problems
}

// ChangeOf makes a change from its parsed files.
func ChangeOf(name Name, files map[string]disk.File) *Change {
	c := &Change{Name: name, Files: files}
	c.interpret()
	return c
}

func (c *Change) interpret() {
	if f, ok := c.Files[MetadataFile]; ok {
		c.Problems = append(c.Problems, ReadYAML(f.Text(), &c.Metadata).In(c.Name.Path(MetadataFile))...)
	}
	if f, ok := c.Files[BaseFile]; ok {
		var problems diag.Problems
		c.Base, problems = DecodeBase(f.Text())
		c.Problems = append(c.Problems, problems.In(c.Name.Path(BaseFile))...)
	}
	c.Problems = append(c.Problems, spec.ConflictMarkers(c.Files[ApprovalsFile].Text()).In(c.Name.Path(ApprovalsFile))...)
	c.Problems = append(c.Problems, spec.Misencoded(c.Files[ApprovalsFile].Text()).In(c.Name.Path(ApprovalsFile))...)
	c.readDependencies()
	deltas, problems := findDeltas(c.Name.Dir(), slices.Sorted(maps.Keys(c.Files)), func(file string) string { return c.Files[file].Text() })
	for _, source := range deltas {
		source.Text = c.Files[c.Local(source.File)].Text()
		c.Deltas = append(c.Deltas, source)
	}
	c.Problems = append(c.Problems, problems...)
}

// Has reports whether a file is among those that have been read.
func (c *Change) Has(file string) bool {
	_, has := c.Files[file]
	return has
}

// Local is a project path as a path in the change's folder, where it lies there.
func (c *Change) Local(file string) string { return strings.TrimPrefix(file, c.Name.Dir()+"/") }

// MergeInput is what a merge of this change needs, apart from answers.
func (c *Change) MergeInput(specs merge.Specs) merge.Input {
	in := merge.Input{Change: string(c.Name), Sources: c.Deltas, Base: c.Base, Specs: specs, Others: slices.Clone(c.texts)}
	in.Layout.Dir = c.Name.Dir()
	for _, file := range slices.Concat(slices.Sorted(maps.Keys(c.Files)), c.Attachments) {
		in.Layout.Files = append(in.Layout.Files, c.Name.Path(file))
		isDelta := slices.ContainsFunc(c.Deltas, func(d merge.Source) bool { return d.File == c.Name.Path(file) })
		if IsMarkdown(file) && !isDelta && file != ApprovalsFile {
			in.Others = append(in.Others, merge.Other{File: c.Name.Path(file), Text: c.Files[file].Text(), IsArtifact: c.isArtifact(file)})
		}
	}
	if len(c.Deltas) > 0 {
		in.Purpose = spec.Parse(c.Files[ProposalFile].Text()).Summary()
		if !utf8.ValidString(in.Purpose) {
			in.Purpose = "" // a main spec is UTF-8
		}
	}
	return in
}

// isArtifact reports whether a file that is no delta is the work of a phase.
func (c *Change) isArtifact(file string) bool {
	isGenerated := slices.ContainsFunc(c.artifacts, func(a Artifact) bool { return a.Matches(file) })
	return !MayBeDelta(file) && (isGenerated || IsStandard(file) && path.Dir(file) == ".")
}

// ChangeContents is everything in the folder that the history keeps.
func (t *Tree) ChangeContents(c *Change) map[string][]byte {
	contents := make(map[string][]byte, len(c.Files)+len(c.Attachments))
	for file, f := range c.Files {
		contents[file] = f.Data
	}
	for _, file := range c.Attachments {
		if f, err := t.Read(c.Name.Path(file), disk.MaxAttachment); err == nil && f.Data != nil {
			contents[file] = f.Data
		}
	}
	return contents
}

// Glance is what a list needs of a change, found without reading its artifacts.
type Glance struct {
	Modified time.Time // when a file was last saved
	Metadata Metadata
	// Files are all by their path in the folder, and Nested are its subfolders that are changes.
	Files, Nested []string
}

// Glance looks over a change's folder.
func (t *Tree) Glance(name Name) Glance {
	var g Glance
	t.Visit(name.Dir(), func(file string, e fs.DirEntry) {
		g.Files = append(g.Files, file)
		if info, err := e.Info(); err == nil && info.ModTime().After(g.Modified) {
			g.Modified = info.ModTime()
		}
		if file == MetadataFile {
			f, _ := t.Read(name.Path(file), disk.MaxParsed) // Load reports what is wrong with it
			_ = ReadYAML(f.Text(), &g.Metadata)
		}
	})
	g.Nested = nestedChanges(g.Files)
	if g.Modified.IsZero() {
		if info, err := t.Stat(name.Dir()); err == nil {
			g.Modified = info.ModTime()
		}
	}
	return g
}

// TouchedSince reports whether a file of the change was saved, made or removed
// since then. A time in the future comes from another clock, and does not count.
func (t *Tree) TouchedSince(name Name, then time.Time) bool {
	paths := []string{".", "specs"}
	t.Visit(name.Dir(), func(file string, _ fs.DirEntry) { paths = append(paths, file) })
	domains, _ := t.List(name.Path("specs")) // a folder whose one file is away for a moment has none to visit
	for _, e := range domains {
		paths = append(paths, "specs/"+e.Name())
	}
	return slices.ContainsFunc(paths, func(file string) bool {
		info, err := t.Stat(path.Join(name.Dir(), file))
		return err == nil && info.ModTime().After(then) && !info.ModTime().After(time.Now())
	})
}
