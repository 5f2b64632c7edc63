package spec

import "strings"

// TaskID finds a task in another version of its list: by its text, and by how many before it have the same.
type TaskID struct {
	Text    string
	Repeats int
}

// Marks are what some tasks have between their brackets.
type Marks map[TaskID]string

func (ts Tasks) ids() []TaskID {
	ids, seen := make([]TaskID, len(ts)), map[string]int{}
	for i, task := range ts {
		ids[i] = TaskID{task.Text, seen[task.Text]}
		seen[task.Text]++
	}
	return ids
}

// MarksIn gives the marks that the tasks of a list have in a later version of it. A task that has been
// reworded is known by its place, as long as the list is as long as it was; any other is left out.
func MarksIn(list, laterList string) Marks {
	ts, _ := ParseTasks(list) // a list with a fault has the tasks that could be read
	later, _ := ParseTasks(laterList)
	byID := Marks{}
	for i, id := range later.ids() {
		byID[id] = later[i].Mark
	}
	ids, marks := ts.ids(), Marks{}
	isOriginal := map[TaskID]bool{}
	for _, id := range ids {
		isOriginal[id] = true
	}
	laterIDs := later.ids()
	for i, id := range ids {
		if mark, isThere := byID[id]; isThere {
			marks[id] = mark
		} else if len(later) == len(ts) && !isOriginal[laterIDs[i]] {
			marks[id] = later[i].Mark
		}
	}
	return marks
}

// Marked is a task list in which some tasks have other marks. All else stays as it is.
func Marked(text string, marks Marks) string {
	tasks, _ := ParseTasks(text) // a list with a fault has the tasks that could be read
	ids := tasks.ids()
	var splices []Splice
	for line, box := range taskLines(text) {
		if box == nil || len(ids) == 0 {
			continue
		}
		if mark, isGiven := marks[ids[0]]; isGiven && mark != box.Mark {
			splices = append(splices, markSplice(line, mark))
		}
		ids = ids[1:]
	}
	return Spliced(text, splices)
}

// markSplice replaces what a task's line has between its brackets.
func markSplice(line Line, mark string) Splice {
	if mark == "" {
		mark = " "
	}
	return Splice{line.Start + strings.Index(line.Text, "[") + 1, line.Start + strings.Index(line.Text, "]"), mark}
}
