package query

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/change"
	"specwatch/daemon/state"
	"specwatch/gitstore/clone"
	"specwatch/gitstore/snapshot"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/watcher"
)

// Examination is one part of the set-up, and what is wrong with it.
type Examination struct {
	Name     string        `json:"name"`
	Detail   string        `json:"detail"`
	Problems diag.Problems `json:"problems"`
}

func examined(name, detail string, problems ...diag.Problem) Examination {
	return Examination{Name: name, Detail: detail, Problems: change.NotNil(problems)}
}

// Doctor looks over everything that specwatch depends on.
func (q *Queries) Doctor(ctx context.Context) ([]Examination, error) {
	return ask(ctx, q.engine.Peek, func(r *change.Reader) ([]Examination, error) {
		return []Examination{
			examineConfig(r), examineAgents(r), examineTrust(ctx, r), examineGit(ctx, r), examineWorkspaces(ctx, r),
			examineStore(r), examineHistory(r), examineDaemon(r), examineWatchLimit(r.Files, watcher.SystemLimit()),
		}, nil
	})
}

func examineConfig(r *change.Reader) Examination {
	_, schemaProblems := r.SchemaOf("", openspec.Metadata{})
	problems := slices.Concat(r.Config.Problems, schemaProblems, r.Settings().Problems)
	return examined("config", r.Config.File+" and "+r.User.SettingsPath(), problems...)
}

// chosenAgents are the daemon's, or else those that one would get from the user's settings.
func chosenAgents(r *change.Reader) state.Agents {
	if r.IsWatched() {
		return r.Agents()
	}
	return r.Settings().Agent
}

func examineAgents(r *change.Reader) Examination {
	var found []string
	var problems diag.Problems
	for _, program := range chosenAgents(r).Programs() {
		if !program.Exists() || program.Check() != nil {
			continue
		}
		name, isKnown := executableOf(program)
		if !isKnown {
			found = append(found, program.Script())
			continue
		}
		path, err := exec.LookPath(name)
		found = append(found, cmp.Or(path, name))
		if err != nil {
			fix := "Install it and log in, or choose another in " + r.User.SettingsPath() + "."
			problems = append(problems, diag.Error(diag.NoAgent, 0, name+" is not on PATH", fix))
		}
	}
	if found == nil {
		return examined("agent", "none, so people write the files; specwatch watch --agent NAME sets one")
	}
	return examined("agent", strings.Join(slices.Compact(found), ", "), slices.Compact(problems)...)
}

// executableOf is the name to look for on PATH. Of a command, that is its first word, if that is a plain one.
func executableOf(program state.Program) (name string, isKnown bool) {
	if program.Script() == "" {
		return string(program.Name), true
	}
	name, _, _ = strings.Cut(strings.TrimSpace(program.Script()), " ")
	return name, name != "cd" && !strings.ContainsAny(name, `=$~"'(/`)
}

func examineTrust(ctx context.Context, r *change.Reader) Examination {
	var settings []state.Grant
	for _, program := range chosenAgents(r).Programs() {
		found := r.AgentSettings(ctx, program)
		settings = append(settings, slices.DeleteFunc(found, func(g state.Grant) bool { return slices.Contains(settings, g) })...)
	}
	policy := r.Policy().WithAgentSettings(settings)
	var problems diag.Problems
	for _, grant := range policy.Pending {
		message := fmt.Sprintf("%s (%q) is not trusted", grant.Setting, grant.Value)
		if grant.IsForAgent {
			message = string(grant.Setting) + " is not trusted" // it may hold a key, and this output gets pasted
		}
		if grant.Value == "" {
			message = "the removal of " + string(grant.Setting) + " is not trusted"
		}
		problems = append(problems, diag.Warning(diag.Untrusted, 0, message, "Run specwatch trust."))
	}
	detail := fmt.Sprintf("%d of %d settings that need it", len(policy.Asked)-len(policy.Pending), len(policy.Asked))
	return examined("trust", detail, problems...)
}

func examineGit(ctx context.Context, r *change.Reader) Examination {
	if r.Clone == nil {
		return examined("git", "the files are not in a clone, so every change is live")
	}
	if _, err := r.Clone.Dirty(ctx, []string{openspec.ChangesDir}, openspec.ArchiveDir); err != nil {
		const fix = "Install git, or mend what it reports; until then no change becomes live by itself."
		return examined("git", r.Clone.CommonDir(), diag.Error(diag.GitFailed, 0, err.Error(), fix))
	}
	detail := "commits are by " + clone.Whoami(ctx, r.Root).Name
	if operation := r.GitOperation(ctx); operation != "" {
		return examined("git", detail, gitBusy(operation))
	}
	return examined("git", detail)
}

func examineWorkspaces(ctx context.Context, r *change.Reader) Examination {
	const name = "workspaces"
	if r.Config.InPlace || r.Keeper().Clone() == nil {
		return examined(name, "none, so agents work in your folder")
	}
	problems := r.ParkedChanges()
	if !snapshot.CanMerge(ctx) {
		const message = "landing a change's code takes git " + snapshot.LeastGit + " or later"
		problems = append(problems, diag.Warning(diag.GitFailed, 0, message, "Upgrade git, or set specwatch.workspace: in-place."))
	}
	return examined(name, r.WorkspacesDir(), problems...)
}

func examineStore(r *change.Reader) Examination {
	_, problems := r.Unsaved()
	detail := fmt.Sprintf("%s, with the files in %s", r.Store.Current, filepath.Join(r.Files, openspec.Dir))
	return examined("store", detail, problems...)
}

func examineHistory(r *change.Reader) Examination {
	head, err := r.History.Head()
	if err == nil {
		_, err = r.History.Read(head, openspec.Dir)
	}
	if err != nil {
		return examined("history", r.HistoryDir(), diag.ProblemsOf(change.ExplainHistoryError(err))...)
	}
	if openspec.Pending(r.State) {
		const message, fix = "an archive is under way, or was interrupted", "Run specwatch status, which finishes it."
		return examined("history", r.HistoryDir(), diag.Warning(diag.Interrupted, 0, message, fix))
	}
	return examined("history", r.HistoryDir())
}

func examineDaemon(r *change.Reader) Examination {
	if r.IsWatched() {
		return examined("daemon", "watching")
	}
	const message = "saves and ticks wait until a command or the daemon looks"
	return examined("daemon", "not running", diag.Warning(diag.NoDaemon, 0, message, "Run specwatch watch."))
}

func examineWatchLimit(files string, limit watcher.Limit) Examination {
	const name = "watch limits"
	if limit.Most == 0 {
		return examined(name, "none on this system")
	}
	needed := 0
	_ = fs.WalkDir(os.DirFS(files), openspec.Dir, func(path string, entry fs.DirEntry, err error) error { // an estimate will do
		if path == openspec.ArchiveDir {
			return fs.SkipDir
		}
		if err == nil && (entry.IsDir() || limit.CountsFiles) {
			needed++
		}
		return nil
	})
	detail := fmt.Sprintf("%d folders to watch, of %d for all your programs", needed, limit.Most)
	if limit.CountsFiles {
		detail = fmt.Sprintf("%d files and folders to hold open, of %d", needed, limit.Most)
	}
	if 2*needed > limit.Most {
		const message = "the limit is near, and past it the daemon has to poll"
		return examined(name, detail, diag.Warning(diag.WatchLimit, 0, message, "Raise "+limit.Setting+" with sysctl."))
	}
	return examined(name, detail)
}
