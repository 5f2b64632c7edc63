package query

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/resolver"
)

// Resolve picks the standards for some files, named from dir, and a task. It
// reads the skills afresh, so it never depends on the registry file.
func (q *Queries) Resolve(dir string, files []string, task string) (resolver.Resolution, diag.Problems) {
	wanted := resolver.Query{Task: task}
	for _, file := range files {
		if !filepath.IsAbs(file) {
			file = filepath.Join(dir, file)
		}
		if rel, err := filepath.Rel(q.engine.Root, file); err == nil {
			wanted.Files = append(wanted.Files, filepath.ToSlash(rel))
		}
	}
	registry := q.engine.SkillPlaces().Discover()
	return registry.Resolve(wanted), registry.Problems
}

// Prompts gives the prompt of the phase named, or with "" of each phase that is ready.
func (q *Queries) Prompts(ctx context.Context, text, phase string) ([]change.Prompt, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]change.Prompt, error) {
		name, err := r.Find(text)
		if err != nil {
			return nil, err
		}
		v := r.Decide(ctx, r.Observe(ctx, name))
		if v.HasKnownCode() {
			r.LookAtCode(ctx, v)
		}
		if v.ProjectProblems.Block() {
			return nil, v.ProjectProblems.Errors()
		}
		nodes, err := phasesToPrompt(v, phase)
		if err != nil {
			return nil, err
		}
		registry := q.engine.SkillPlaces().Discover()
		var prompts []change.Prompt
		for _, node := range nodes {
			prompt, err := r.Prompt(ctx, registry, v, v.Decision.JobFor(node))
			if err != nil {
				return nil, err
			}
			prompts = append(prompts, prompt)
		}
		return prompts, nil
	})
}

func phasesToPrompt(v *change.View, phase string) ([]phases.Node, error) {
	withPrompt := slices.DeleteFunc(slices.Clone(v.Graph.Nodes), func(node phases.Node) bool { return !node.HasPrompt() })
	if phase == "" {
		ready := slices.DeleteFunc(withPrompt, func(node phases.Node) bool { return !wantsWork(v, node) })
		if len(ready) == 0 {
			message := "no phase of " + string(v.Change.Name) + " is ready for an agent"
			return nil, diag.Error(diag.NothingReady, 0, message, "Next: "+v.Decision.Approvals.Next)
		}
		return ready, nil
	}
	if node, isKnown := v.Graph.Node(phase); isKnown && node.HasPrompt() {
		return []phases.Node{node}, nil
	}
	var names []string
	for _, node := range withPrompt {
		names = append(names, string(node.ID))
	}
	fix := "There is one for " + strings.Join(names, ", ") + "."
	return nil, diag.Error(diag.UnknownPhase, 0, "there is no prompt for "+diag.Quote(phase), fix)
}

// wantsWork is true for apply too while a verification has failed, and for a
// verification that the archive could do without, and a phase whose questions have been answered.
func wantsWork(v *change.View, node phases.Node) bool {
	state := v.Decision.State(node.ID)
	lacksReport := node.Kind == phases.Verifying && len(node.Files(v.Change)) == 0
	if lacksReport && v.Decision.State(phases.Apply) == phases.Done && state != phases.Running {
		return true
	}
	job := v.Decision.JobFor(node)
	if job.Resumes && state != phases.Running && state != phases.Blocked {
		return !slices.ContainsFunc(v.Decision.OpenQuestions(), func(q phases.Question) bool { return q.Phase == node.ID })
	}
	if node.Kind == phases.Applying && v.Decision.AreOnlyPersonsTasksLeft() && job.Notes == "" {
		return false
	}
	hasProblemsToFix := state == phases.Done && len(job.Problems) > 0
	return state == phases.Ready || state == phases.Failed || hasProblemsToFix
}
