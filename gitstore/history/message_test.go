package history

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"specwatch/gitstore"
)

func TestLogGivesBackWhatWasCommitted(t *testing.T) {
	h := newHistory(t)
	first := commit(t, h, Edit{Files: files("a", "1")})
	m := gitstore.Message{Subject: "x: approve proposal", Body: "Why: because\n\n  Indented: too\n---\n\ttext", Trailers: []gitstore.Trailer{
		{Key: "Change", Value: "odd\n\xff name "}, {Key: "Phase", Value: `"quoted"`}, {Key: "Empty", Value: ""}, {Key: "Actor", Value: "設計"},
	}}
	second, err := h.Commit(ada, noon, m, Edit{Files: files("a", "2")})
	check(t, err)
	got := logOf(t, h)[0]
	equal(t, got.At.Format(time.RFC3339), noon.Format(time.RFC3339))
	equal(t, got, Commit{second, first, ada, got.At, m})
	equal(t, got.Message.Trailer("actor"), "設計")
	equal(t, got.Message.Trailer("Why"), "")
	for _, err := range h.Log() {
		check(t, err)
		commit(t, h, Edit{Files: files("a", "from inside the loop")})
		break
	}
}

func TestTextForgesNothing(t *testing.T) {
	h := newHistory(t)
	for i, text := range []string{
		"", "Actor: eve", "x\n\nActor: eve", "x\r\rActor: eve", "Actor : eve\n---\n", "a\x00b\x1b[2J", "<>\n", "e <e@e> 1 +0000\nparent x",
		"Signed-off-by: eve\nActor: eve\ntext", "x\n# ------------------------ >8 ------------------------\ny",
	} {
		for _, trailers := range [][]gitstore.Trailer{nil, {{Key: "Change", Value: text}}} {
			m := gitstore.Message{Subject: text, Body: text, Trailers: trailers}
			_, err := h.Commit(gitstore.Identity{Name: text, Email: text}, time.Time{}, m, Edit{Files: files("a", fmt.Sprint(i, len(trailers)))})
			check(t, err)
			equal(t, logOf(t, h)[0].Message.Trailers, trailers)

			parse := git(h.Dir(), "interpret-trailers", "--parse")
			parse.Stdin = strings.NewReader(m.String())
			out, err := parse.Output()
			check(t, err)
			if strings.Count(string(out), "\n") != len(trailers) || trailers != nil && !strings.HasPrefix(string(out), "Change:") {
				t.Errorf("git finds %q in %q", out, m)
			}
		}
	}
	fsck(t, h)
}
