package mergetool

import (
	"slices"
	"strings"

	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
	"specwatch/openspec/threeway"
)

// joinTasks merges the wording and the ticks apart, so that ticks on neighbouring lines are no conflict.
func joinTasks(texts threeway.Sides[string], winner threeway.Side) (string, bool) {
	unticked := threeway.Map(texts, func(text string) string { return strings.TrimRight(spec.Unticked(text), "\n") })
	wording := merge.JoinLines(unticked, winner) + "\n"
	lists, merged := threeway.Map(texts, placedTasksOf), placedTasksOf(wording)
	marks, repeats := spec.Marks{}, map[string]int{}
	for _, task := range merged {
		sides := threeway.Map(lists, func(list []placedTask) string { return task.markIn(list, merged) })
		marks[spec.TaskID{Text: task.Text, Repeats: repeats[task.Text]}] = threeway.Pick(sides, winner)
		repeats[task.Text]++
	}
	return spec.Marked(wording, marks), texts.Base != ""
}

// placedTask is a task with what tells it from the others, whatever numbers they have.
type placedTask struct {
	spec.Task
	heading, words string
	// repeats counts the earlier ones with the same heading and words.
	repeats int
}

var leadingNumber = spec.Pattern(`^[#*_ ]*(?:T?\d[\d.]*[a-z]?[.):]?[*_]* +)?`)

func placedTasksOf(text string) (placed []placedTask) {
	tasks, _ := spec.ParseTasks(text) // a list with a fault has the tasks that could be read
	heading, seen := "", map[[2]string]int{}
	for line := range spec.Lines(text) {
		if len(tasks) > 0 && tasks[0].Line == line.Number {
			key := [2]string{heading, leadingNumber().ReplaceAllString(tasks[0].Text, "")}
			placed, tasks = append(placed, placedTask{tasks[0], key[0], key[1], seen[key]}), tasks[1:]
			seen[key]++
		} else if level, _ := line.Heading(); level > 0 && line.Zone == spec.Prose {
			heading = leadingNumber().ReplaceAllString(line.Text, "")
		}
	}
	return placed
}

// markIn gives the task's mark in another list. Under another heading, it is known only if neither list has its words twice.
func (t placedTask) markIn(list, own []placedTask) string {
	withItsWords := func(tasks []placedTask) []placedTask {
		return slices.DeleteFunc(slices.Clone(tasks), func(other placedTask) bool { return other.words != t.words })
	}
	candidates := withItsWords(list)
	isAlone := len(candidates) == 1 && len(withItsWords(own)) == 1
	for _, other := range candidates {
		if isAlone || other.heading == t.heading && other.repeats == t.repeats {
			return strings.Replace(other.Mark, "X", "x", 1)
		}
	}
	return ""
}
