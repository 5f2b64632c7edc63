package clone

import (
	"path/filepath"
	"testing"
)

func TestThePastKnowsWhatIsCommittedUntilGitActs(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			top := t.TempDir()
			commit := func(pairs ...string) {
				write(t, top, pairs...)
				runGit(t, top, "add", "-A")
				runGit(t, top, "config", "user.name", ada.Name)
				runGit(t, top, "config", "user.email", ada.Email)
				runGit(t, top, "commit", "-qm", "more")
			}
			runGit(t, top, "init", "-q", "--object-format="+format)
			commit("app/c/[a]*/old", "first", "app/c/b/unlisted", "other")
			first := runGit(t, top, "rev-parse", "HEAD")
			commit("app/c/[a]*/old", "second", "app/c/[a]*/new", "")
			c := Find(filepath.Join(top, "app"))
			past := c.Past()

			check(t, past.List(t.Context(), "c/[a]*"))
			equal(t, past.HasExactly("c/[a]*/old", []byte("second")), true)
			equal(t, past.HasExactly("c/[a]*/old", []byte("first")), false)
			equal(t, past.Has("c/b/unlisted"), false)

			addedIn, err := past.Introduced(t.Context(), past.Listed(), "c", "c/archive")
			check(t, err)
			equal(t, []string{addedIn["c/[a]*/old"], addedIn["c/[a]*/new"]}, []string{first, HeadRevision})

			then, now, absent := Version{first, "c/[a]*/old"}, Version{HeadRevision, "c/[a]*/old"}, Version{first, "c/[a]*/new"}
			texts, err := past.Versions(t.Context(), map[Version][]byte{then: []byte("second"), now: []byte("edited"), absent: {}})
			check(t, err)
			equal(t, []string{string(texts[then]), string(texts[now])}, []string{"first", "second"})
			equal(t, len(texts), 2)

			equal(t, past.HoldsFor(c), true)
			commit("app/c/[a]*/old", "third")
			equal(t, past.HoldsFor(c), false)
		})
	}
}
