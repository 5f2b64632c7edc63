package project

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// memo keeps git's answers from one read to the next, since starting git takes
// longer than all the rest. Each is filed under the files that it was about, and
// all are dropped once git has done anything. An operation that writes always asks git.
type memo struct {
	Stamp string                       `json:"stamp"`
	Bases map[phases.Digest]merge.Base `json:"bases"`
	Dirty map[phases.Digest][]string   `json:"dirty"`
}

// memos is a session's hold on the memo.
type memos struct {
	sync.Mutex
	*memo
	grown, off bool
}

func (s *session) withMemo(use func(*memo) (grown bool)) {
	if s.writing || s.memos.off || s.User.Cache == "" {
		return
	}
	s.memos.Lock()
	defer s.memos.Unlock()
	if s.memos.memo == nil {
		const most = 10000
		m, _ := recall[memo](disk.At(s.User.Cache), s.key()+".json") // without it, git is asked
		if stamp := s.pastStamp(); m.Stamp != stamp || m.Bases == nil || m.Dirty == nil || len(m.Bases)+len(m.Dirty) > most {
			m = memo{stamp, map[phases.Digest]merge.Base{}, map[phases.Digest][]string{}}
		}
		s.memos.memo = &m
	}
	s.memos.grown = use(s.memos.memo) || s.memos.grown
}

// pastStamp also changes with what alters the history behind HEAD, in any work tree of the clone.
func (s *session) pastStamp() string {
	stamps := []string{s.clone.Stamp()}
	for _, name := range []string{"shallow", "packed-refs", "refs/replace", "info/grafts", "reftable"} {
		if info, err := os.Stat(filepath.Join(s.clone.CommonDir(), name)); err == nil {
			stamps = append(stamps, fmt.Sprint(name, info.ModTime().UnixNano()))
		}
	}
	return strings.Join(stamps, " ")
}

func (s *session) saveMemo() {
	if s.memos.grown && os.MkdirAll(s.User.Cache, 0o700) == nil {
		_ = remember(disk.At(s.User.Cache), s.key()+".json", s.memos.memo) // a home that cannot be written only costs time
	}
}

// baseKey covers what a recovered base depends on, besides git.
func (s *session) baseKey(v *view) phases.Digest {
	var parts []string
	for _, delta := range v.change.Deltas {
		parts = append(parts, delta.File)
	}
	for _, domain := range v.Merge.Domains {
		if main := s.specs.Main(domain); main.Document != nil {
			parts = append(parts, main.File, main.Document.Text)
		}
	}
	return phases.DigestOf(parts...)
}

// dirtyFiles is dirtyIn for the files that a change has or had. now is its fingerprint.
func (s *session) dirtyFiles(v *view, now map[string]phases.Digest) (dirty map[string]bool, err error) {
	name := v.change.Name
	files := slices.Concat(slices.Collect(maps.Keys(now)), slices.Collect(maps.Keys(v.memory.Seen)), []string{openspec.ApprovalsFile, openspec.BaseFile})
	slices.Sort(files)
	parts := []string{string(name), string(v.change.Files[openspec.ApprovalsFile].Data), string(v.change.Files[openspec.BaseFile].Data)}
	for _, file := range files {
		parts = append(parts, file, string(now[file]))
	}
	key := phases.DigestOf(parts...)
	s.withMemo(func(m *memo) bool {
		if known, ok := m.Dirty[key]; ok {
			dirty = map[string]bool{}
			for _, file := range known {
				dirty[name.Path(file)] = true
			}
		}
		return false
	})
	if dirty != nil {
		return dirty, nil
	}
	if dirty, err = s.dirtyIn(name); err == nil {
		s.withMemo(func(m *memo) bool {
			m.Dirty[key] = slices.DeleteFunc(files, func(file string) bool { return !dirty[name.Path(file)] })
			return true
		})
	}
	return dirty, err
}
