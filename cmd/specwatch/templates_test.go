package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

// The form that each prompt asks for is one that specwatch reads.
func TestFilledTemplatesValidate(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.put("openspec/specs/locker/spec.md", w.read("openspec/specs/locker/spec.md")+"\n"+requirement("Slip", "print"))
	w.run("specwatch", "new", "x", "An idea.")
	fillings := map[string]string{
		"the name in the main spec": "Hold time", "the name of the one that goes": "Slip", "the old name": "Door code",
		"the name from now on": "Pickup code", "PASS, PASS WITH WARNINGS or FAIL": "PASS", "One bullet for each, or None.": "None",
	}
	form := regexp.MustCompile("(?s)Write `(\\S+)` in this form.*?```markdown\n(.*?)\n```\n")
	for _, phase := range []string{"explore", "proposal", "specs", "design", "tasks", "verify"} {
		asked := form.FindStringSubmatch(w.run("specwatch", "prompt", "x", phase))
		filled := regexp.MustCompile(`<!-- .*? -->`).ReplaceAllStringFunc(asked[2], func(comment string) string {
			if text, ok := fillings[comment[5:len(comment)-4]]; ok {
				return text
			}
			return "some real words"
		})
		w.put(strings.Replace(asked[1], "<domain>", "locker", 1), strings.ReplaceAll(filled, "[ ]", "[x]"))
	}
	w.run("specwatch", "validate", "x", "--strict")
	if out := w.run("specwatch", "archive", "x", "--yes"); strings.Count(out, "  locker: ") != 4 {
		t.Error(out)
	}
}

// BenchmarkResolve sets resolve, over 500 skills of about 4 KB, beside one call of the OpenSpec CLI.
func BenchmarkResolve(b *testing.B) {
	w, random := grown(b, sizes[0]), rand.New(rand.NewPCG(3, 4))
	for i := range 500 {
		subject := []string{"go", "react", "python", "commit", "testing", "parcel"}[i%6]
		text := fmt.Sprintf("---\nname: %s-%d\ndescription: >\n  %s.\n  Trigger: When %s.\nlicense: MIT\nmetadata:\n  version: \"1.0\"\n---\n## When to Use\n- %s\n- %s\n",
			subject, i, prose(random, 8), prose(random, 8), prose(random, 5), prose(random, 5))
		for range 12 {
			text += fmt.Sprintf("\n## %s\n- Never %s.\n\n```go\n// ✅ Use %s\n%s\n```\n", prose(random, 2), prose(random, 9), prose(random, 4), prose(random, 30))
		}
		w.put(fmt.Sprintf("skills/s%d/SKILL.md", i), text)
	}
	resolve := []string{"resolve", "--file", "app/Button.tsx", "--task", "Create a PR for the door timer"}
	b.Run("alone", func(b *testing.B) { w.beside(b, resolve, []string{"list"}, nil) })
	w.addSourceFiles(50_000)
	b.Run("among 50000 files", func(b *testing.B) { w.beside(b, resolve, nil, nil) })
}
