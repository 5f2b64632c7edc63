package change

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/agent"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/phases/evidence"
	"specwatch/resolver"
)

// Prompt is the text for one phase's agent.
type Prompt struct {
	Change openspec.Name `json:"change"`
	Phase  phases.ID     `json:"phase"`
	State  phases.State  `json:"state"`
	Text   string        `json:"prompt"`
	Skills []string      `json:"skills"`
}

// Prompt writes the prompt for a job, with the standards from the registry that apply to it.
func (r *Reader) Prompt(ctx context.Context, registry *resolver.Registry, v *View, job phases.Job) (Prompt, error) {
	brief := resolver.Brief{Project: r.Tree.Disk, Config: r.Config, Schema: v.Schema, Graph: v.Graph, Change: v.Change, Job: job}
	brief.Config.Context, brief.BuildsOn = r.Context(), v.foundation.all
	brief.Commands = slices.Concat(r.commandsForAgent(job), []string{"specwatch validate " + string(v.Change.Name)}, r.allowedCommands())
	brief.References = r.references()
	brief.IsLimited = agent.IsHeldToPermits(r.Agents().For(job.Node.ID))
	if folder := r.FilesElsewhere(); folder != "" && !job.InWorkspace {
		brief.Prefix = filepath.ToSlash(folder) + "/"
	}
	for _, domain := range v.Decision.Merge.Domains {
		if main := r.Specs.Main(domain); main.Document != nil {
			brief.Specs = append(brief.Specs, main.File)
		}
	}
	for _, file := range v.Code.Paths() {
		if inProject, isInside := strings.CutPrefix(file, strings.TrimSuffix(r.Keeper().FromTop("file"), "file")); isInside {
			brief.Touched = append(brief.Touched, inProject)
		}
	}
	if job.Node.Kind == phases.Verifying || job.Node.FollowsCode {
		brief.Diff = r.diffForPrompt(ctx, v)
	}
	if job.Node.Kind == phases.Verifying {
		brief.Tests, brief.EarlierTests = r.testsForPrompt(v, job)
	}
	text, standards, err := registry.Prompt(brief)
	prompt := Prompt{Change: v.Change.Name, Phase: job.Node.ID, State: v.Decision.State(job.Node.ID), Text: text, Skills: []string{}}
	for _, skill := range standards.Skills {
		prompt.Skills = append(prompt.Skills, skill.Name)
	}
	return prompt, err
}

// diffForPrompt is "" where the code cannot be read, and the agent then finds it for itself.
func (r *Reader) diffForPrompt(ctx context.Context, v *View) string {
	looker, err := r.Looker(ctx)
	if err != nil || v.Code.IsMissing || v.Graph.OnlyDescribes {
		return ""
	}
	_, diff, _ := looker.Patch(ctx, v.Record, v.Code.Code)
	return diff
}

func (r *Reader) testsForPrompt(v *View, job phases.Job) (now, atBaseline evidence.Results) {
	now, _ = r.Results(job.Results) // results that are gone are not listed
	if baseline := v.Decision.Local.Baseline; baseline != nil {
		atBaseline, _ = r.Results(baseline.Results)
	}
	return now, atBaseline
}

// SkillPlaces are where the project's skills and the user's are looked for.
func (e *Engine) SkillPlaces() resolver.Places {
	return resolver.Places{Root: e.Root, Home: e.User.Home}
}

// RefreshSkills reads the skills and conventions, and brings the registry file up to date.
func (e *Engine) RefreshSkills(ctx context.Context) (registry *resolver.Registry, changed bool, err error) {
	registry = e.SkillPlaces().Discover()
	r, err := e.Open(ctx)
	if err != nil {
		return registry, false, err
	}
	defer r.Close()
	home := r.Tree
	if r.Shared.ID != "" {
		home, err = openspec.Open(r.Root) // the skills are those of the code
		if err != nil {
			return registry, false, err
		}
		defer home.Close()
	}
	changed, err = registry.Save(home.Disk)
	return registry, changed, err
}

// RefreshSkillsIfMissed reads the registry again, and warns, where an agent says that it did not work from its prompt's standards.
func (e *Engine) RefreshSkillsIfMissed(ctx context.Context, phase phases.ID, said agent.Result) diag.Problems {
	saidNothing := said.Status == "" && said.SkillResolution == ""
	if said.SkillResolution == "injected" || saidNothing {
		return nil
	}
	fix := "The registry has been read again. Check the result against your standards."
	if _, _, err := e.RefreshSkills(ctx); err != nil {
		fix = "The registry could not be refreshed: " + err.Error()
	}
	message := fmt.Sprintf("the agent of %s reports skill_resolution %q, not injected", phase, said.SkillResolution)
	return diag.Problems{diag.Warning(diag.SkillResolution, 0, message, fix)}
}
