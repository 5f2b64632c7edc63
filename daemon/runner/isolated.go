package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"specwatch/daemon/agent"
	"specwatch/daemon/change"
	"specwatch/daemon/workspace"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// runAgentInWorkspace runs an agent apart from the user's folder, takes back what its phase owns, and sets the rest aside.
func (c child) runAgentInWorkspace(ctx context.Context) (phases.Ending, diag.Problems, error) {
	w, err := c.workspaceForAgent(ctx)
	if err != nil {
		return phases.Ending{}, nil, err
	}
	defer w.Return()
	if c.Job.Node.WorksOnCode() {
		// An agent that is to mend the set-up has to run without one.
		if _, err := c.setUp(ctx, w); err != nil {
			return phases.Ending{}, nil, err
		}
	}
	if err := w.Admit(c.Worker); err != nil {
		return phases.Ending{}, nil, err
	}
	copiedAt := c.StampsIn(w.Root())
	finishTicks := c.followTicks(ctx, w)
	ending, warnings := c.runAgent(ctx, c.processIn(w), agent.ProcessInWorkspace(c.Agent, c.engine.Project))

	// The work is kept even when the run has been stopped.
	ctx, cancel := Linger(ctx, StepGrace)
	defer cancel()
	ticksErr := finishTicks(ctx)
	ending.Aside, err = c.takeBack(ctx, w, copiedAt, ending.Trouble == "")
	return ending, warnings, cmp.Or(err, ticksErr)
}

func (c child) workspaceForAgent(ctx context.Context) (*workspace.Workspace, error) {
	if c.Job.Node.Kind == phases.Applying {
		w, _, err := c.keeper.Open(ctx, c.opening())
		return w, err
	}
	code, err := c.codeToWorkOn(ctx)
	if err != nil {
		return nil, err
	}
	return c.borrow(ctx, code)
}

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

func (c child) marksIn(w *workspace.Workspace) spec.Marks {
	return spec.MarksIn(c.listAtStart(), c.listIn(w))
}

func differing(marks, from spec.Marks) spec.Marks {
	maps.DeleteFunc(marks, func(task spec.TaskID, mark string) bool { return from[task] == mark })
	return marks
}

// takeBack deals with all that the agent has written.
func (c child) takeBack(ctx context.Context, w *workspace.Workspace, copiedAt change.Stamps, hasFinished bool) (aside phases.Aside, err error) {
	if w.IsGone() {
		return aside, errors.New("its workspace was deleted during the run, with what it had written")
	}
	output, err := c.OutputIn(w.Root(), copiedAt)
	if err != nil {
		return aside, err
	}
	taken, err := c.engine.TakeBack(ctx, c.Run, output)
	if err != nil {
		return aside, err
	}
	aside.Remarks = taken.Clashes
	writes, err := w.Writes(ctx, c.Phase)
	if err != nil {
		return aside, err
	}
	if c.Job.Node.Kind == phases.Applying {
		if err := c.keeper.CommitRun(ctx, w, writes, hasFinished); err != nil {
			return aside, err
		}
		aside.Remarks = append(aside.Remarks, remarkOnGit(w)...)
	}
	aside.Files = c.strayFiles(w, writes, taken)
	if len(aside.Files) > 0 {
		aside.Commit = string(writes.Version.Commit)
		if err := c.keeper.SetAside(ctx, c.Change, writes.Version); err != nil {
			return aside, err
		}
	}
	keptAt, err := w.Dismiss(writes)
	if keptAt != "" {
		remark := string(c.Worker) + " also wrote " + phases.SomeOf(writes.LeftOut) + ", which has no effect and fits in no commit; it is kept in " + keptAt
		aside.Remarks = append(aside.Remarks, remark)
	}
	return aside, err
}

// strayFiles are those that the agent has written and its phase does not own.
func (c child) strayFiles(w *workspace.Workspace, writes workspace.Writes, taken change.TakenBack) (stray []string) {
	const most = 1000
	owned := map[string]bool{}
	for _, file := range taken.Files {
		owned[c.keeper.FromTop(file)] = true
	}
	isApplying := c.Job.Node.Kind == phases.Applying
	if isApplying && spec.Normalize(spec.Unticked(c.listIn(w))) == spec.Normalize(spec.Unticked(c.listAtStart())) {
		owned[c.keeper.FromTop(c.Change.Path(c.TaskList))] = true
	}
	for _, file := range writes.Files {
		isCode := !strings.HasPrefix(file, c.keeper.FromTop(openspec.Dir)+"/")
		isOwned := owned[file] || isApplying && isCode
		if !isOwned && len(stray) < most {
			stray = append(stray, file)
		}
	}
	return stray
}

func remarkOnGit(w *workspace.Workspace) []string {
	hidden := w.WorkOutOfSight()
	if len(hidden) == 0 {
		return nil
	}
	return []string{"git in the workspace has " + phases.SomeOf(hidden) + ", but only the files there are the change's code"}
}
