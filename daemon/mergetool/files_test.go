package mergetool_test

import (
	"strings"
	"testing"

	"specwatch/daemon/mergetool"
	"specwatch/openspec/threeway"
)

func TestMergingTheFilesOfAChange(t *testing.T) {
	const approvals, open = "# x\n\nNext: review.\n\n", "- [ ] approve design <!-- 0a -->\n"
	by := func(name string) string {
		return approvals + "- [x] approve design <!-- 0a --> <!-- by " + name + " -->\n"
	}
	const base = `{"version": 1, "requirements": [{"domain": "d", "name": "NAME", "text": "### Requirement: NAME"}]}`
	for name, c := range map[string]struct{ file, base, ours, theirs, want string }{
		"two approvers":       {"approvals.md", approvals + open, by("A"), by("B"), "<!-- by A and B -->"},
		"a withdrawal":        {"approvals.md", by("A"), approvals + open, by("A") + "\nA note.\n", open + "\nA note."},
		"a new approval":      {"approvals.md", by("A"), approvals + open, by("B"), "[x] approve design <!-- 0a --> <!-- by B -->"},
		"notes of a gone box": {"approvals.md", approvals + open, approvals, approvals + open + "  Why?\n", "Note on approve design:\n  Why?"},
		"renumbered tasks":    {"tasks.md", "- [ ] 1 a\n- [ ] 2 b\n", "- [x] 1 a\n- [ ] 2 b\n", "- [ ] 1 c\n- [ ] 2 a\n- [ ] 3 b\n", "[ ] 1 c\n- [x] 2 a\n- [ ] 3"},
		"tasks of one text":   {"tasks.md", "## A\n- [ ] t\n## B\n- [ ] t\n", "## A\n- [x] t\n## B\n- [ ] t\n", "## B\n- [ ] t\n", "## B\n- [ ] t"},
		"CRLF":                {"tasks.md", "- [ ] a\n- [ ] b\n", "- [x] a\r\n- [ ] b\r\n", "- [ ] a\n- [x] b\n", "- [x] a\r\n- [x] b\r\n"},
		"two bases":           {".base.json", "", strings.ReplaceAll(base, "NAME", "A"), strings.ReplaceAll(base, "NAME", "B"), "Requirement: A\"\n    },\n    {"},
		"two waivers": {
			".evidence.json", "", `{"version": 1, "waivers": [{"id": "a"}]}`, `{"version": 1, "waivers": [{"id": "b"}]}`, "},\n    {\n      \"id\": \"b\"",
		},
	} {
		versions := threeway.Sides[[]byte]{Base: []byte(c.base), Ours: []byte(c.ours), Theirs: []byte(c.theirs)}
		merged, isClean, err := mergetool.Merge(t.Context(), "web/openspec/changes/x/"+c.file, versions)
		if err != nil || !isClean || !strings.Contains(string(merged), c.want) {
			t.Errorf("%s: %v, %v:\n%s", name, isClean, err, merged)
		}
	}
}

func TestADamagedFileIsLeftToGit(t *testing.T) {
	versions := threeway.Sides[[]byte]{Base: []byte("{\n"), Ours: []byte("ours\n"), Theirs: []byte("theirs\n")}
	merged, isClean, err := mergetool.Merge(t.Context(), "openspec/changes/x/.base.json", versions)
	if err != nil || isClean || !strings.Contains(string(merged), "ours\n=======\ntheirs") {
		t.Errorf("%v, %v:\n%s", isClean, err, merged)
	}
}
