package agent

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestWhatNeedsAPerson(t *testing.T) {
	top := t.TempDir()
	job := Job{Dir: top, Top: top, Permits: PermitsFor([]string{"make test"}, nil)}
	// Each call has what its question must show, or "" where there is none.
	for text, shown := range map[string]string{
		`"kind":"execute","title":"make test"`:                                             "",
		`"kind":"execute","rawInput":{"command":["bash","-lc","make test"],"cwd":"src"}`:   "",
		`"kind":"edit","rawInput":{"file_path":"a.go","content":"/* A comment. */"}`:       "",
		`"kind":"search","title":"Search","rawInput":{"pattern":"TODO"}`:                   "",
		`"kind":"execute","rawInput":{"command":"make test","args":["deploy"]}`:            "deploy",
		`"kind":"execute","title":"make test","rawInput":{"cmd":"rm -r build"}`:            "rm -r build",
		`"kind":"execute","rawInput":{"command":"make test","cwd":"/elsewhere"}`:           "/elsewhere",
		`"kind":"other","title":"Write","locations":[{"path":"/elsewhere"}]`:               "/elsewhere",
		`"kind":"read","title":"Read ~/notes"`:                                             "~/notes",
		`"kind":"read","locations":[{"path":"file:///elsewhere"}]`:                         "/elsewhere",
		`"kind":"move","rawInput":{"source":"a","target":"../b"}`:                          "../b",
		`"kind":"edit","locations":[{"path":"a"}],"rawInput":{"changes":{"/elsewhere":1}}`: "/elsewhere",
		`"kind":"edit","title":"Something"`:                                                "Something",
		`"kind":"edit","locations":[{"path":".git/config"}]`:                               ".git/config",
		`"kind":"edit","locations":[{"path":"openspec/changes/x/approvals.md"}]`:           "approvals.md",
		`"kind":"delete","locations":[{"path":"."}]`:                                       `delete "."`,
	} {
		var call toolCall
		if err := json.Unmarshal([]byte("{"+text+"}"), &call); err != nil {
			t.Fatal(err)
		}
		if job.isAllowed(call) != (shown == "") || !strings.Contains(call.action(), shown) {
			t.Errorf("%s: allowed is %v, and the question is %s", text, job.isAllowed(call), call.action())
		}
	}
}
