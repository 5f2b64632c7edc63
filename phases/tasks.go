package phases

import (
	"maps"
	"slices"
	"strconv"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Some tasks are a person's: those that say so, and those that an agent has passed over. They hold up no other task.

// maxPassedOver is how many runs may leave a task open before it is a person's.
const maxPassedOver = 2

// batchSize is how many tasks one run of apply is given, so that its context stays small.
const batchSize = 8

// nextBatch is the first of the open tasks that are an agent's.
func (d Decision) nextBatch() spec.Tasks {
	open := slices.DeleteFunc(d.Tasks.Open(), func(task spec.Task) bool { return task.IsForPerson() || d.Local.isPassedOver(task) })
	return open[:min(len(open), batchSize)]
}

func (l Local) isPassedOver(task spec.Task) bool {
	return l.PassedOver[keyOfTask(task)] >= maxPassedOver
}

func keyOfTask(task spec.Task) spec.Digest { return spec.DigestOf(task.Text, strconv.Itoa(task.Line)) }

func keysOfTasks(tasks spec.Tasks) (keys []spec.Digest) {
	for _, task := range tasks {
		keys = append(keys, keyOfTask(task))
	}
	return keys
}

// notePassedOver counts the tasks of a batch that a run has left open. Those after the last that it ticked may only not have had their turn.
func (d *decider) notePassedOver(batch []spec.Digest) {
	open := keysOfTasks(d.out.Tasks.Open())
	for i, key := range slices.Backward(batch) {
		if !slices.Contains(open, key) {
			batch = batch[:i]
			break
		}
	}
	counts := map[spec.Digest]int{}
	maps.Copy(counts, d.out.Local.PassedOver)
	for _, key := range batch {
		counts[key]++
	}
	maps.DeleteFunc(counts, func(key spec.Digest, _ int) bool { return !slices.Contains(open, key) })
	d.out.Local.PassedOver = counts
}

// areTasksLeftToPerson reports whether no open task is an agent's. It offers to hand back those that were passed over.
func (d *decider) areTasksLeftToPerson(n Node, reached bool) bool {
	if !d.out.AreOnlyPersonsTasksLeft() {
		return false
	}
	canHandBack := reached && d.out.Local.Runs[n.ID].Active == nil && slices.ContainsFunc(d.out.Tasks.Open(), d.out.Local.isPassedOver)
	if canHandBack && !d.isAsking(n.ID) && d.offerRetry(n) {
		d.out.Local.PassedOver = nil
	}
	return d.out.AreOnlyPersonsTasksLeft()
}

// AreOnlyPersonsTasksLeft reports whether there are open tasks, and none is an agent's.
func (d Decision) AreOnlyPersonsTasksLeft() bool {
	return len(d.Tasks.Open()) > 0 && len(d.nextBatch()) == 0
}

// readTasks joins the task lists. One with no boxes is no fault beside others that have some.
// If none has any, only a person can say that the work is done, and no agent can be given it.
func (d *decider) readTasks() {
	var unboxed diag.Problems
	for _, file := range d.in.Graph.NodeOfKind(Applying).Files(d.in.Change) {
		tasks, problems := spec.ParseTasks(d.in.Change.Files[file].Text())
		d.out.Tasks = append(d.out.Tasks, tasks.In(file)...)
		for _, problem := range problems.In(d.in.Change.Name.Path(file)) {
			if problem.Code == diag.NoTasks {
				unboxed = append(unboxed, problem)
			} else {
				d.taskProblems = append(d.taskProblems, problem)
			}
		}
	}
	if len(d.out.Tasks) > 0 {
		return
	}
	for _, problem := range unboxed {
		if !d.hasAgent(d.in.Graph.NodeOfKind(Applying)) {
			problem.Level = diag.WarningLevel
		}
		d.taskProblems = append(d.taskProblems, problem)
	}
}
