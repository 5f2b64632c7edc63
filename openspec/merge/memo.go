package merge

import (
	"reflect"
	"slices"
	"sync"
)

// Memo keeps each change's last merge, for a process that shows the same changes again and again.
// A result is given again only for equal input and equal specs. The zero value is empty.
type Memo struct {
	mutex sync.Mutex
	last  map[memoKey]memoEntry
}

// memoKey keeps a change's merge before its base is recovered apart from the one after.
type memoKey struct {
	change    string
	originals int
}

type memoEntry struct {
	// input has no specs and no answers.
	input  Input
	read   map[Domain]mainText
	result Result
}

// mainText is all that a merge can learn of one main spec.
type mainText struct {
	domain   Domain
	exists   bool
	text     string
	problems int
}

func textOfMain(main Main) mainText {
	if main.Document == nil {
		return mainText{domain: main.Domain}
	}
	return mainText{domain: main.Domain, exists: true, text: main.Document.Text, problems: len(main.Document.Problems)}
}

// Merge is the package's Merge. The caller must not alter the result. A nil memo keeps nothing.
func (m *Memo) Merge(in Input) Result {
	if m == nil {
		return Merge(in)
	}
	key := memoKey{in.Change, len(in.Base)}
	plain := in
	plain.Specs, plain.Answer = nil, nil
	m.mutex.Lock()
	entry, isKnown := m.last[key]
	m.mutex.Unlock()
	if isKnown && reflect.DeepEqual(entry.input, plain) && entry.holdsFor(in.Specs) {
		return entry.result
	}
	specs := &notedSpecs{Specs: in.Specs, read: map[Domain]mainText{}}
	in.Specs = specs
	result := Merge(in)
	// A merge that asks, fails or looks through all the specs depends on more than is noted.
	if len(result.Questions) == 0 && !result.Problems.Block() && !specs.wasListed {
		result.Problems, result.Base = slices.Clip(result.Problems), slices.Clip(result.Base)
		m.keep(key, memoEntry{plain, specs.read, result})
	}
	return result
}

func (m *Memo) keep(key memoKey, entry memoEntry) {
	const mostEntries = 1000
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.last == nil || len(m.last) >= mostEntries {
		m.last = map[memoKey]memoEntry{}
	}
	m.last[key] = entry
}

func (e memoEntry) holdsFor(specs Specs) bool {
	for domain, then := range e.read {
		if textOfMain(specs.Main(domain)) != then {
			return false
		}
	}
	return true
}

// notedSpecs notes what a merge reads.
type notedSpecs struct {
	Specs
	read      map[Domain]mainText
	wasListed bool
}

func (s *notedSpecs) Main(domain Domain) Main {
	main := s.Specs.Main(domain)
	s.read[domain] = textOfMain(main)
	return main
}

func (s *notedSpecs) Domains() []Domain {
	s.wasListed = true
	return s.Specs.Domains()
}
