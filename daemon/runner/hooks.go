package runner

import (
	"context"
	"crypto/rand"
	"time"

	"specwatch/daemon/agent"
	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

const (
	hookTimeLimit = time.Minute
	// hookGrace is how long hooks may go on once specwatch is stopping.
	hookGrace = 2 * time.Second
)

// runHooks runs one step's hooks one after another. A failure is only a warning.
func (w *Work) runHooks(ctx context.Context, name openspec.Name, hooks []change.RunHook) {
	ctx, cancel := Linger(ctx, hookGrace)
	defer cancel()
	for _, hook := range hooks {
		if failure := w.runHook(ctx, name, hook); failure != "" {
			w.listener.Warned(name, diag.Warning(diag.HookFailed, 0, "the hook "+string(hook.Hook)+" "+failure, ""))
		}
	}
}

func (r *Runner) runHook(ctx context.Context, name openspec.Name, hook change.RunHook) (failure string) {
	log, err := state.CreateLog(r.engine.Paths().NewLogPath(name, string(hook.Hook)))
	if err != nil {
		return "has no log: " + err.Error()
	}
	defer log.Close()
	process := agent.Process{
		ID:     phases.RunID(rand.Text()),
		Script: string(hook.Command),
		Dir:    r.engine.Root,
		Env:    append(environment(name, hook.Phase, hook.ChangeDir), state.HookVariable+"="+string(hook.Hook), state.QuestionsVariable+"="+hook.Questions),
		Log:    log,
		Limit:  hookTimeLimit,
	}
	if exit := process.Run(ctx); exit.Failure != "" {
		return exit.Failure + "; its output is in " + log.Name()
	}
	return ""
}
