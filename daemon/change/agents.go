package change

import (
	"context"
	"slices"

	"specwatch/daemon/agent"
	"specwatch/daemon/state"
	"specwatch/daemon/workspace"
	"specwatch/phases"
)

// commandsForAgent are the project's commands as far as they are trusted.
func (r *Reader) commandsForAgent(job phases.Job) (commands []string) {
	policy := r.Policy()
	if setUp, awaitsTrust := policy.SetUp(); setUp != "" && !awaitsTrust && job.InWorkspace && job.Node.WorksOnCode() {
		commands = append(commands, string(setUp))
	}
	if !policy.CommandsAwaitTrust() {
		for _, command := range policy.Commands() {
			commands = append(commands, string(command))
		}
	}
	return commands
}

// AgentSettings are the repository's settings that need trust before a program runs, in the user's folder and in the changes' workspaces.
func (r *Reader) AgentSettings(ctx context.Context, program state.Program) []state.Grant {
	return r.agentSettings(ctx, program, r.Keeper().All())
}

func (r *Reader) agentSettings(ctx context.Context, program state.Program, records []workspace.Record) []state.Grant {
	inCheckout := agent.SettingsIn(r.Keeper().Top(), r.Root, program)
	grants := slices.Clone(inCheckout)
	for _, record := range records {
		if !record.HasWorkspace() {
			continue
		}
		own := r.Keeper().Own(record)
		for _, grant := range agent.SettingsIn(own.Top(), own.Root(), program) {
			if !slices.Contains(grants, grant) {
				grants = append(grants, grant)
			}
		}
	}
	// A file of the user's folder that git ignores has not come with the repository, and is their own.
	var files []string
	for _, grant := range inCheckout {
		files = append(files, string(grant.Setting))
	}
	ignored, _ := r.ignoredCode(ctx, files) // where git cannot say, none is
	return slices.DeleteFunc(grants, func(grant state.Grant) bool {
		return slices.Contains(inCheckout, grant) && slices.Contains(ignored, string(grant.Setting))
	})
}

// untrustedSettings are the files that keep a phase's agent from starting.
func (r *Reader) untrustedSettings(ctx context.Context, v *View, phase phases.ID) (files []string) {
	policy := r.Policy()
	for _, grant := range r.agentSettings(ctx, r.Agents().For(phase), []workspace.Record{v.Record}) {
		if !policy.IsTrusted(grant) && !slices.Contains(files, string(grant.Setting)) {
			files = append(files, string(grant.Setting))
		}
	}
	return files
}
