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
	taken := c.marksAtStart()
	take := func(ctx context.Context, marks spec.Marks) error {
		news := differing(marks, taken)
		if len(news) == 0 {
			return nil
		}
		err := Guard(func() error { return c.engine.TakeTicks(ctx, c.Run, news) })
		if err == nil {
			maps.Copy(taken, news)
		}
		return err
	}
	done := make(chan struct{})
	var following sync.WaitGroup
	following.Go(func() {
		for ticks := time.Tick(tickPollInterval); ; {
			select {
			case <-done:
				return
			case <-ticks:
				_ = take(ctx, c.marksIn(w)) // then they are still news at the next look
			}
		}
	})
	return func(ctx context.Context) error {
		close(done)
		following.Wait()
		if w.IsGone() {
			return take(ctx, c.marksAtStart())
		}
		return take(ctx, c.marksIn(w))
	}
}

func (c child) listAtStart() string { return disk.Decode(c.Copy[c.Change.Path(c.TaskList)]) }

func (c child) listIn(w *workspace.Workspace) string {
	list, _ := disk.At(w.Root()).Read(c.Change.Path(c.TaskList), disk.MaxParsed) // one that cannot be read has no ticks
	return list.Text()
}

func (c child) marksAtStart() spec.Marks { return spec.MarksIn(c.listAtStart(), c.listAtStart()) }

// marksIn leaves out the tasks that are marked for a person, which no agent can tick.
func (c child) marksIn(w *workspace.Workspace) spec.Marks {
	marks := spec.MarksIn(c.listAtStart(), c.listIn(w))
	maps.DeleteFunc(marks, func(task spec.TaskID, _ string) bool { return spec.Box{Text: task.Text}.IsForPerson() })
	return marks
}

func differing(marks, from spec.Marks) spec.Marks {
	maps.DeleteFunc(marks, func(task spec.TaskID, mark string) bool { return from[task] == mark })
	return marks
}
