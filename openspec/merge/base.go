package merge

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/spec"
)

// Original is a requirement as it was when a delta first named it.
type Original struct {
	Domain Domain `json:"domain"`
	Name   string `json:"name"`
	Text   string `json:"text"`
	// Namesake counts the requirements of the same name that came before it in the spec.
	Namesake int `json:"namesake,omitempty"`
	// RenamedTo is the name that another change has given it since.
	RenamedTo string   `json:"renamedTo,omitempty"`
	Earlier   Earlier  `json:"earlier,omitzero"`
	Replaced  Replaced `json:"replaced,omitzero"`
	// IsSynced is set where the text is that of an earlier version of the delta itself.
	IsSynced bool `json:"synced,omitempty"`
}

// Replaced is older text of a requirement that the delta would put back, and the archived change that replaced it.
type Replaced struct {
	Text string `json:"text"`
	By   string `json:"by"`
}

// Earlier is the original from before a rebase. It applies again if the delta
// is taken back to what it said then, which against the new base would be a revert.
type Earlier struct {
	Text  string `json:"text"`
	Delta string `json:"delta"` // a digest
}

func fingerprint(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

// Base is what a change's deltas were written against. Entries are only ever
// added, so a requirement that is cut and pasted back keeps its original.
type Base []Original

type baseKey struct {
	domain   Domain
	name     string
	namesake int
}

func keyOf(domain Domain, name string) baseKey { return baseKey{domain: domain, name: spec.Fold(name)} }

func (o Original) key() baseKey { return baseKey{o.Domain, spec.Fold(o.Name), o.Namesake} }

func (b Base) index() map[baseKey]Original {
	index := make(map[baseKey]Original, len(b))
	for _, o := range b {
		index[o.key()] = o
	}
	return index
}

// Following is the base once another change's effects have happened.
func (b Base) Following(effects []Effect) Base {
	renames := map[baseKey]string{}
	for _, e := range effects {
		if e.Op == spec.Renamed && !e.Idle {
			renames[keyOf(e.Domain, e.From)] = e.Name
		}
	}
	b = slices.Clone(b)
	for i, o := range b {
		for _, name := range []string{o.Name, o.RenamedTo} {
			if to, ok := renames[keyOf(o.Domain, name)]; ok {
				b[i].RenamedTo = to
			}
		}
	}
	return b
}

// version is the original in its parts, and false where its text is damaged.
func (o Original) version() (version, bool) { return parseVersion(o.Text) }

// Valid reports whether every original opens with a requirement's heading.
func (b Base) Valid() bool {
	return !slices.ContainsFunc(b, func(o Original) bool {
		heading, _, _ := strings.Cut(o.Text, "\n")
		block, _ := spec.HeadingIn(heading)
		return block.Kind != spec.IsRequirement
	})
}

// Concerns reports whether the effects alter a requirement of the base.
func (b Base) Concerns(effects []Effect) bool {
	altered := map[baseKey]bool{}
	for _, e := range effects {
		if !e.Idle {
			altered[keyOf(e.Domain, e.Subject())], altered[keyOf(e.Domain, e.Name)] = true, true
		}
	}
	return slices.ContainsFunc(b, func(o Original) bool {
		return altered[keyOf(o.Domain, o.Name)] || altered[keyOf(o.Domain, o.RenamedTo)]
	})
}
