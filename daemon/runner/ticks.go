package runner

import (
	"context"
	"maps"
	"sync"
	"time"

	"specwatch/daemon/workspace"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// tickPollInterval is how often apply's task list is read.
const tickPollInterval = 200 * time.Millisecond

// followTicks takes back the ticks of tasks as they happen. finish takes the last, or undoes them all if the workspace is gone.
func (c child) followTicks(ctx context.Context, w *workspace.Workspace) (finish func(context.Context) error) {
	if c.Job.Node.Kind != phases.Applying {
		return func(context.Context) error { return nil }
	}
	taken := map[string]spec.Marks{}
	for _, list := range c.TaskLists {
		taken[list] = c.marksAtStart(list)
	}
	take := func(ctx context.Context, marksOf func(list string) spec.Marks) error {
		for _, list := range c.TaskLists {
			news := differing(marksOf(list), taken[list])
			if len(news) == 0 {
				continue
			}
			if err := Guard(func() error { return c.engine.TakeTicks(ctx, c.Run, list, news) }); err != nil {
				return err
			}
			maps.Copy(taken[list], news)
		}
		return nil
	}
	marksNow := func(list string) spec.Marks { return c.marksIn(w, list) }
	done := make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() {
		for ticks := time.Tick(tickPollInterval); ; {
			select {
			case <-done:
				return
			case <-ticks:
				_ = take(ctx, marksNow) // then they are still news at the next look
			}
		}
	})
	return func(ctx context.Context) error {
		close(done)
		following.Wait()
		if w.IsGone() {
			return take(ctx, c.marksAtStart)
		}
		return take(ctx, marksNow)
	}
}

func (c child) listAtStart(list string) string { return disk.Decode(c.Copy[c.Change.Path(list)]) }

func (c child) listIn(w *workspace.Workspace, list string) string {
	file, _ := disk.At(w.Root()).Read(c.Change.Path(list), disk.MaxParsed) // one that cannot be read has no ticks
	return file.Text()
}

// hasOnlyTicked reports whether the agent has changed nothing else in a task list.
func (c child) hasOnlyTicked(w *workspace.Workspace, list string) bool {
	return spec.Normalize(spec.Unticked(c.listIn(w, list))) == spec.Normalize(spec.Unticked(c.listAtStart(list)))
}

func (c child) marksAtStart(list string) spec.Marks {
	return spec.MarksIn(c.listAtStart(list), c.listAtStart(list))
}

// marksIn leaves out the tasks that are marked for a person, which no agent can tick.
func (c child) marksIn(w *workspace.Workspace, list string) spec.Marks {
	marks := spec.MarksIn(c.listAtStart(list), c.listIn(w, list))
	maps.DeleteFunc(marks, func(task spec.TaskID, _ string) bool { return spec.Box{Text: task.Text}.IsForPerson() })
	return marks
}

func differing(marks, from spec.Marks) spec.Marks {
	maps.DeleteFunc(marks, func(task spec.TaskID, mark string) bool { return from[task] == mark })
	return marks
}
