package merge

import (
	"slices"
	"strconv"
	"strings"

	"specwatch/openspec/spec"
)

// piece is one of a requirement's scenarios or subsections, in canonical form.
type piece struct {
	key        string // what makes it the same piece in another version
	name       string
	head, body string
	scenario   bool
	// comments are the HTML comments that a delta brings after the body. They are written, but never compared.
	comments string
}

// version is one text of a requirement: the spec's, the delta's or the original.
type version struct {
	name, title string
	statement   string
	comments    string // after the statement
	parts       []piece
}

func versionOf(doc *spec.Document, r spec.Requirement) version {
	v := version{name: r.Name, title: spec.Normalize(r.Title), statement: doc.BodyOf(r.Block)}
	if r.Form == spec.Implied {
		v.title = titleFor(r.Name)
	}
	seen := make(map[string]int, len(r.Parts))
	for _, b := range r.Parts {
		p := piece{key: spec.Fold(b.Name), name: b.Name, head: spec.Normalize(b.Title), body: doc.BodyOf(b)}
		p.scenario = b.Kind == spec.IsScenario
		seen[p.key]++
		if seen[p.key] > 1 {
			p.key += "\n" + strconv.Itoa(seen[p.key])
		}
		if b.Level > 0 {
			p.head, p.body = spec.Headline(spec.Canonical+1, p.head), spec.Shift(p.body, spec.Canonical+1-b.Level)
		}
		v.parts = append(v.parts, p)
	}
	return v
}

// parseVersion reads a requirement that has been stored as text. It is false where that is damaged.
func parseVersion(text string) (version, bool) {
	doc := spec.Parse(text)
	if len(doc.Requirements) == 0 {
		return version{}, false
	}
	return versionOf(doc, doc.Requirements[0]), true
}

func titleFor(name string) string { return "Requirement: " + name }

// renamed keeps the heading's own keyword where it can.
func (v version) renamed(name string) version {
	title := titleFor(name)
	if i := strings.LastIndex(v.title, v.name); i >= 0 {
		own := v.title[:i] + name + v.title[i+len(v.name):]
		if found := spec.Parse(spec.Headline(spec.Canonical, own)).Requirements; len(found) == 1 && found[0].Name == name {
			title = own
		}
	}
	v.name, v.title = name, title
	return v
}

// mapped applies a function to each text below the heading.
func (v version) mapped(apply func(string) string) version {
	v.statement = apply(v.statement)
	v.parts = slices.Clone(v.parts)
	for i, p := range v.parts {
		v.parts[i].body = apply(p.body)
	}
	return v
}

// content is the text below the heading.
func (v version) content() string { return v.under("") }

func (v version) String() string { return v.under(spec.Headline(spec.Canonical, v.title)) }

func (v version) under(heading string) string {
	texts := make([]string, 0, 5*len(v.parts)+4)
	add := func(head, body, comments string) {
		texts = append(texts, head)
		if body != "" {
			texts = append(texts, "\n", body)
		}
		texts = append(texts, comments)
	}
	add(heading, v.statement, v.comments)
	for _, p := range v.parts {
		texts = append(texts, "\n\n")
		add(p.head, p.body, p.comments)
	}
	return strings.Join(texts, "")
}

func (p piece) String() string { return joinLines(p.head, p.body) + p.comments }

func joinLines(head, body string) string {
	if body == "" {
		return head
	}
	return head + "\n" + body
}

// says reports whether two versions have the same text below their headings.
func (v version) says(other version) bool {
	return v.statement == other.statement &&
		slices.EqualFunc(v.parts, other.parts, func(a, b piece) bool { return a.name == b.name && a.body == b.body })
}

// opensWith reports whether a version is the other, or has only gained text at its
// end, as it does when the requirement below it is removed and leaves its tail.
func (v version) opensWith(other version) bool {
	return v.says(other) || len(v.parts) == len(other.parts) && strings.HasPrefix(v.plainText(), other.plainText()+"\n")
}

// isReadingOf reports whether a version is what another gives once it has been written and read again.
// That differs where a text ends in a comment, which is then no longer a part of it.
func (v version) isReadingOf(written version) bool {
	if v.opensWith(written) {
		return true
	}
	reread, ok := parseVersion(written.String())
	return ok && len(reread.parts) == len(written.parts) && v.opensWith(reread)
}

func (v version) plainText() string {
	texts := []string{v.statement}
	for _, p := range v.parts {
		texts = append(texts, joinLines(p.name, p.body))
	}
	return strings.Join(texts, "\n")
}

func (v version) byKey() map[string]piece {
	pieces := make(map[string]piece, len(v.parts))
	for _, p := range v.parts {
		pieces[p.key] = p
	}
	return pieces
}

func (v version) hasScenarios() bool {
	return slices.ContainsFunc(v.parts, func(p piece) bool { return p.scenario })
}

func (p piece) says(other piece) bool { return p.head == other.head && p.body == other.body }
