package change

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/phases"
)

// FromAgent is the kind of a question that an agent asks, and not the merge.
const FromAgent merge.Kind = "agent"

// Question is the merge's, or that of a phase's agent.
type Question struct {
	merge.Question
	Phase phases.ID `json:"phase,omitempty"`
}

// openQuestions are the agents' and then the merge's.
func (v *View) openQuestions() []Question {
	open := v.agentsQuestions(slices.Concat(v.Decision.Requests, v.Decision.OpenQuestions()))
	for _, q := range v.Decision.Merge.Open() {
		open = append(open, Question{Question: q})
	}
	return open
}

func (v *View) agentsQuestions(asked []phases.Question) []Question {
	questions := []Question{}
	for _, q := range asked {
		shown := merge.Question{
			ID: merge.QuestionID(q.ID), Kind: FromAgent, Text: q.Text, Choices: []merge.Choice{}, Answer: merge.Choice(q.Answer),
			File: v.Change.Name.Path(openspec.ApprovalsFile), Line: v.Approvals.LineOf(phases.AnswerBox(q.ID)),
		}
		for _, choice := range q.Choices {
			shown.Choices = append(shown.Choices, merge.Choice(choice))
		}
		questions = append(questions, Question{shown, q.Phase})
	}
	return questions
}

// Note is one that a person has sent with revise.
type Note struct {
	Phase phases.ID `json:"phase"`
	Text  string    `json:"text"`
	// IsAnswered is set once the work has been revised.
	IsAnswered bool `json:"answered"`
	// The rest is for a note on a line. Line is where that is now, and Quote what it said when the note was written.
	File       string   `json:"file,omitempty"`
	Line       int      `json:"line,omitempty"`
	Quote      string   `json:"quote,omitempty"`
	IsOutdated bool     `json:"outdated,omitempty"`
	Change     []string `json:"change,omitempty"`
	// Lines are the same for people.
	Lines []string `json:"-"`
}

func (v *View) notes() []Note {
	notes := []Note{}
	for _, n := range v.Decision.Notes {
		notes = append(notes, Note{n.Phase, n.Text, n.IsAnswered, n.File, n.Now, n.Quote(), n.IsOutdated, n.Change, n.Lines()})
	}
	return notes
}

// findCode reads a file of the change's code, or any other that git does not ignore: a note keeps some of its lines, and is committed.
// The name is a full path, one from the top or from the project's root, or the end of one that the change has edited.
func (r *Reader) findCode(ctx context.Context, v *View, name string) (file, text string, isFound bool) {
	keeper, top := r.Keeper(), r.Keeper().Top()
	if v.Record.HasWorkspace() {
		top = keeper.Own(v.Record).Top()
	}
	for _, folder := range []string{top, keeper.Top()} {
		name = strings.TrimPrefix(name, filepath.ToSlash(folder)+"/")
	}
	listed := v.Code.Paths()
	candidates := []string{name, keeper.FromTop(name)}
	ends := slices.DeleteFunc(slices.Clone(listed), func(file string) bool { return !strings.HasSuffix(file, "/"+name) })
	if len(ends) == 1 {
		candidates = append(candidates, ends[0])
	}
	folder, closer, err := disk.Confined(top)
	if err != nil {
		return "", "", false
	}
	defer closer.Close()
	for _, file := range candidates {
		if !isPlainFile(top, file) || !slices.Contains(listed, file) && r.mayBeIgnored(ctx, file) {
			continue
		}
		if found, _ := folder.Read(file, disk.MaxParsed); found.Data != nil { // a larger one has no lines to quote
			return file, found.Text(), true
		}
	}
	return "", "", false
}

// isPlainFile is false for a path that leads through a link, or into git's own folder.
func isPlainFile(top, file string) bool {
	top, topErr := filepath.EvalSymlinks(top)
	resolved, err := filepath.EvalSymlinks(filepath.Join(top, file))
	isGits := slices.Contains(strings.Split(strings.ToLower(file), "/"), ".git")
	return topErr == nil && err == nil && filepath.IsLocal(file) && !isGits && resolved == filepath.Join(top, file)
}

// ignoredCode picks those of some files that git ignores. Their paths are from the top.
func (r *Reader) ignoredCode(ctx context.Context, files []string) (ignored []string, err error) {
	clone := r.Keeper().Clone()
	if clone == nil || len(files) == 0 {
		return nil, nil
	}
	up := strings.Repeat("../", strings.Count(r.Keeper().FromTop("file"), "/"))
	var fromRoot []string
	for _, file := range files {
		fromRoot = append(fromRoot, up+file)
	}
	rules, err := clone.Ignored(ctx, fromRoot)
	for file := range rules {
		ignored = append(ignored, strings.TrimPrefix(file, up))
	}
	return ignored, err
}

func (r *Reader) mayBeIgnored(ctx context.Context, file string) bool {
	ignored, err := r.ignoredCode(ctx, []string{file})
	return err != nil || len(ignored) > 0
}
