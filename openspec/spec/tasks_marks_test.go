package spec

import "testing"

func TestTasksAreMarkedAsOptionalOrForAPerson(t *testing.T) {
	type marks struct{ isOptional, isForPerson bool }
	for line, want := range map[string]marks{
		"- [ ]* 2 More tests":            {isOptional: true},
		"  * [ ]\\* More tests":          {isOptional: true},
		"- [ ] **Bold** start":           {},
		"- [ ] Read a[i]* twice":         {},
		"- *[ ]* In italics":             {},
		"- [ ] Write the manual (short)": {},
		"- [ ] 1.2 [HUMAN] Sign it":      {isForPerson: true},
		"- [ ] Try it (manual test)":     {isForPerson: true},
		"- [ ] 3.1 **Manual**: try it":   {isForPerson: true},
	} {
		tasks, _ := ParseTasks(line + "\n")
		if len(tasks) != 1 || (marks{tasks[0].IsOptional, tasks[0].IsForPerson()}) != want {
			t.Errorf("%s gives %+v", line, tasks)
		}
	}
}
