// Package evidence is what specwatch has seen of a change for itself: its code, the results of its tests, and
// the scenarios that a verify report ties to those. .evidence.json carries that to other clones and into the
// archive. The package opens no file.
//
// A Collector reads results (output.go), RowsOf a report's table (table.go), and Judge joins the two (scenario.go).
package evidence

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Place is where a change's code is.
type Place string

const (
	// InWorkspace is code that is kept apart, in the clone where it was written, until it lands.
	InWorkspace Place = "workspace"
	// InPlace is code in the user's own folder.
	InPlace Place = "in-place"
)

// Content identifies a file's content as git does: its mode, a space and its hash. "" stands for no file.
type Content string

// File is one that a change adds, edits or deletes. Its path is from the top of the repository.
type File struct {
	Path    string  `json:"path"`
	Added   int     `json:"added"`
	Removed int     `json:"removed"`
	Before  Content `json:"before,omitempty"`
	After   Content `json:"after,omitempty"`
}

// String is the file as a gate lists it: "src/a.go +3 -1".
func (f File) String() string {
	line := fmt.Sprintf("%s +%d -%d", f.Path, f.Added, f.Removed)
	switch {
	case f.After == "":
		return line + " (deleted)"
	case f.Before == "":
		return line + " (new)"
	case f.Added+f.Removed == 0:
		return line + " (binary, or only its mode)"
	}
	return line
}

// MaxFiles is how many files one change's code may have.
const MaxFiles = 10_000

// Code is the files of a change that lie outside openspec/.
type Code struct {
	Place Place `json:"place,omitempty"`
	// ByAgent is set once an agent that specwatch started has worked on them. Until then the list is only advice.
	ByAgent bool `json:"byAgent,omitempty"`
	// Branch is the one that code in a workspace will land on, or "" for none.
	Branch string `json:"branch,omitempty"`
	Files  []File `json:"files"`
}

// Digest changes with the content of any of the files.
func (c Code) Digest() spec.Digest {
	var parts []string
	for _, f := range c.Files {
		parts = append(parts, f.Path, string(f.Before), string(f.After))
	}
	return spec.DigestOf(parts...)
}

// Paths lists the files by name.
func (c Code) Paths() (paths []string) {
	for _, f := range c.Files {
		paths = append(paths, f.Path)
	}
	return paths
}

const formatVersion = 1

// Record is a change's .evidence.json. It has no clock and no local path, so every clone writes the same.
type Record struct {
	Version int      `json:"version"`
	Code    Code     `json:"code,omitzero"`
	Report  *Report  `json:"report,omitempty"`
	Links   *Links   `json:"links,omitempty"`
	Waivers []Waiver `json:"waivers,omitempty"`
	// Questions and Rounds are what has been said about the change.
	Questions []Question `json:"questions,omitempty"`
	Rounds    []Round    `json:"rounds,omitempty"`
}

// Report says what a verify report has seen, and who has written it.
type Report struct {
	Text  spec.Digest `json:"text"`
	Specs spec.Digest `json:"specs"`
	// Code is zero where the report is a person's, about code of their own.
	Code   Seen   `json:"code,omitzero"`
	Author Author `json:"author"`
}

// Author is who has written a report.
type Author string

const (
	// ByPerson covers their chat agent too.
	ByPerson     Author = "person"
	ByVerifier   Author = "verify-agent"
	ByOtherAgent Author = "other-agent"
)

// Links are the scenarios of a change, with their tests and what became of those.
type Links struct {
	// Subject identifies the report and the scenarios, and Results the run's results.
	Subject   spec.Digest `json:"subject"`
	Results   spec.Digest `json:"results,omitempty"`
	Scenarios []Scenario  `json:"scenarios"`
}

// Waiver is a finding that a person has let pass.
type Waiver struct {
	ID   string `json:"id"`
	Text string `json:"text"`
	Note string `json:"note"`
}

// Seen is a change's code at one moment. The zero value holds for any code.
type Seen struct {
	Paths  []string    `json:"paths,omitempty"`
	Digest spec.Digest `json:"digest,omitempty"`
}

// Seen is the code as it is now.
func (c Code) Seen() Seen { return Seen{Paths: c.Paths(), Digest: c.contentOf(c.Paths())} }

func (c Code) contentOf(paths []string) spec.Digest {
	content := map[string]string{}
	for _, f := range c.Files {
		content[f.Path] = "is " + string(f.After)
	}
	var parts []string
	for _, path := range paths {
		parts = append(parts, path, content[path])
	}
	return spec.DigestOf(parts...)
}

// Holds reports whether some code is still as it was seen. In the user's folder, a file that has been added since may be other work.
func (s Seen) Holds(now Code) bool {
	hasGrown := now.Place == InWorkspace && len(now.Files) > len(s.Paths)
	return s.Digest == "" || !hasGrown && now.contentOf(s.Paths) == s.Digest
}

// Encode gives the file's content, or nil where there is nothing to record.
func (r Record) Encode() []byte {
	if len(r.Code.Files) == 0 {
		r.Code = Code{}
	}
	if len(r.Code.Files)+len(r.Waivers)+len(r.Questions)+len(r.Rounds) == 0 && r.Report == nil {
		return nil
	}
	r.Version = formatVersion
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(r) // it has only strings and numbers
	return data.Bytes()
}

// Parse reads an .evidence.json. No text is an empty record.
func Parse(text string) (Record, diag.Problems) {
	if text == "" {
		return Record{}, nil
	}
	var r Record
	err := json.Unmarshal([]byte(text), &r)
	switch {
	case r.Version > formatVersion:
		return Record{}, diag.Problems{diag.Error(diag.NewerFormat, 0, "a newer specwatch wrote this file", "Upgrade specwatch.")}
	case err != nil || r.Version != formatVersion || !r.Code.isValid() || !r.isTalkValid():
		const fix = "Bring it back with specwatch restore or git, or delete it: the clone that has the code writes it again."
		return Record{}, diag.Problems{diag.Error(diag.BadEvidence, 0, "the record of the change's code and tests is damaged", fix)}
	}
	return r, nil
}

var content = spec.Pattern(`^([0-7]{6} [0-9a-f]{40,64})?$`)

func (c Code) isValid() bool {
	isWrong := func(f File) bool {
		hasPlainPath := fs.ValidPath(strings.ToValidUTF8(f.Path, "?")) && !strings.Contains(f.Path, "\x00")
		return !hasPlainPath || !content().MatchString(string(f.Before)) || !content().MatchString(string(f.After))
	}
	return len(c.Files) == 0 || (c.Place == InWorkspace || c.Place == InPlace) && !slices.ContainsFunc(c.Files, isWrong)
}
