package review

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"specwatch/daemon/query"
	"specwatch/openspec"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
	"specwatch/phases/evidence"
)

// A page follows the files, so text can change where its reader is not looking. A tab therefore keeps the digest
// of each part as it first saw it, and sends those with each refresh. A box whose parts differ has to be unlocked.
const seenHeader = "Specwatch-Seen"

// partName is a phase's ID for its files, or one of these.
type partName string

const (
	codePart  partName = ":code"
	mergePart partName = ":merge"
)

// part is something that an approval covers: texts by their names, or code.
type part struct {
	texts map[string]string
	code  []evidence.File
}

func (p part) digest() spec.Digest {
	var pieces []string
	for _, name := range slices.Sorted(maps.Keys(p.texts)) {
		pieces = append(pieces, name, p.texts[name])
	}
	for _, file := range p.code {
		pieces = append(pieces, file.Path, string(file.After))
	}
	return spec.DigestOf(pieces...)
}

func (p part) size() int {
	const perFile = 200
	size := perFile * (len(p.code) + len(p.texts))
	for _, text := range p.texts {
		size += len(text)
	}
	return size
}

// partsOf has no part for what is not there yet, since nobody can have read that.
func partsOf(review query.Review) map[partName]part {
	parts := map[partName]part{}
	add := func(name partName, title, text string) {
		if parts[name].texts == nil {
			parts[name] = part{texts: map[string]string{}}
		}
		parts[name].texts[title] += text + "\n"
	}
	for _, document := range review.Documents {
		if document.Phase == "" {
			continue
		}
		file := strings.TrimPrefix(document.Path, review.Dir+"/")
		add(partName(document.Phase), file, review.Graph.ApprovedText(file, document.Text))
		for attachment, saved := range review.Attachments {
			if strings.Contains(document.Text, path.Base(attachment)) || strings.Contains(document.Text, url.PathEscape(path.Base(attachment))) {
				add(partName(document.Phase), attachment, "Saved on "+saved.Format("2 Jan at 15:04:05.000"))
			}
		}
	}
	if len(review.Written) > 0 {
		parts[codePart] = part{code: review.Written}
	}
	for _, b := range review.Boxes {
		if b.Label != phases.Archive.Box(approvals.Approve) {
			continue
		}
		add(mergePart, "what the archive does", strings.Join(b.Details, "\n"))
		for _, effect := range review.Preview.Effects {
			add(mergePart, fmt.Sprintf("%s in %s", effect.Name, effect.Domain), effect.Before+"\n\nbecomes\n\n"+effect.After)
		}
	}
	return parts
}

// partsCoveredBy leaves out the phases that have an approval of their own.
func (c changePage) partsCoveredBy(label approvals.Label) (names []partName) {
	own, _ := c.Graph.Node(label.Subject)
	switch {
	case label.Verb == approvals.Land:
		return []partName{codePart}
	case label.Verb == approvals.Approve && own.IsPartOfPlan():
		return []partName{partName(own.ID)}
	case label.Verb == approvals.Approve:
		names = []partName{codePart, mergePart}
	case label.Verb != approvals.FastForward:
		return nil
	}
	for _, node := range c.Graph.Nodes {
		if !c.isApproved(node.ID) {
			names = append(names, partName(node.ID))
		}
	}
	return names
}

// shownParts remembers the parts that have been on a page, the latest ones that fit.
type shownParts struct {
	mutex    sync.Mutex
	byDigest map[spec.Digest]part
	oldest   []spec.Digest
	size     int
}

// remember gives the parts' digests, in the form that a tab sends back.
func (s *shownParts) remember(parts map[partName]part) string {
	const mostBytes = 32 << 20
	s.mutex.Lock()
	defer s.mutex.Unlock()
	digests := url.Values{}
	for name, p := range parts {
		digest := p.digest()
		digests.Set(string(name), string(digest))
		if _, isKnown := s.byDigest[digest]; !isKnown {
			s.byDigest[digest], s.oldest, s.size = p, append(s.oldest, digest), s.size+p.size()
		}
	}
	for s.size > mostBytes {
		s.size -= s.byDigest[s.oldest[0]].size()
		delete(s.byDigest, s.oldest[0])
		s.oldest = s.oldest[1:]
	}
	return digests.Encode()
}

func (s *shownParts) recall(digest spec.Digest) (part, bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p, isKnown := s.byDigest[digest]
	return p, isKnown
}

// unseen is how some parts differ from what a tab first saw.
type unseen struct {
	Edits []query.FileDiff
	Code  []codeFile
	// IsIncomplete is set where the earlier text is no longer known, as after a restart.
	IsIncomplete bool
	// Digests are those of the parts now, which the tab takes as seen once its reader says so.
	Digests url.Values
}

func (u *unseen) has(edit query.FileDiff) bool {
	return u != nil && slices.ContainsFunc(u.Edits, func(own query.FileDiff) bool { return own.Before == edit.Before && own.After == edit.After })
}

func (s *Server) unseenIn(ctx context.Context, v visit, change openspec.Name, parts map[partName]part) map[partName]unseen {
	changed := map[partName]unseen{}
	for name, now := range parts {
		seen := spec.Digest(v.seen.Get(string(name)))
		if seen == "" || seen == now.digest() {
			continue
		}
		before, isKnown := s.shown.recall(seen)
		one := unseen{Digests: url.Values{string(name): {string(now.digest())}}}
		if isKnown && name == codePart {
			patch, _ := v.CodeSince(ctx, change, before.code) // without it, the reader is sent to the whole code
			one.Code, _ = codeFilesOf(patch, "")
		} else if isKnown {
			one.Edits = editsBetween(before.texts, now.texts)
		}
		one.IsIncomplete = len(one.Code)+len(one.Edits) == 0
		changed[name] = one
	}
	return changed
}

func editsBetween(before, after map[string]string) (edits []query.FileDiff) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if before[name] != after[name] {
			edits = append(edits, query.FileDiff{Path: name, Before: before[name], After: after[name]})
		}
	}
	return edits
}

// unseenAmong joins what has changed of some parts, or is nil if none has.
func unseenAmong(changed map[partName]unseen, names []partName) *unseen {
	all := unseen{Digests: url.Values{}}
	for _, name := range names {
		one := changed[name]
		all.Edits, all.Code = append(all.Edits, one.Edits...), append(all.Code, one.Code...)
		all.IsIncomplete = all.IsIncomplete || one.IsIncomplete
		maps.Copy(all.Digests, one.Digests)
	}
	if len(all.Digests) == 0 {
		return nil
	}
	return &all
}
