package change

import (
	"context"
	"path/filepath"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/resolver"
)

// New starts a change, from an idea or else with a proposal to fill in.
func (e *Engine) New(ctx context.Context, title, idea string) (Result, error) {
	name := openspec.Name(spec.Slug(title))
	if !name.Valid() {
		const fix = "Use a few words, such as add-csv-export."
		return Result{}, diag.Error(diag.BadName, 0, diag.Quote(title)+" cannot name a change", fix)
	}
	file, text := openspec.IdeaFile, strings.TrimSpace(idea)+"\n"
	if strings.TrimSpace(idea) == "" {
		file, text = openspec.ProposalFile, resolver.Template(phases.Proposal)
	}
	dir, err := transact(ctx, e, func(r *Reader) (string, error) {
		w, err := r.beginWrite(ctx)
		if err != nil {
			return "", err
		}
		defer w.end()
		if w.Tree.Exists(name.Dir()) {
			return "", diag.Error(diag.NameTaken, 0, "there is a change "+diag.Quote(string(name))+" already", "Choose another name.")
		}
		if w.isParked(name) {
			refusal := parked(name)
			refusal.Level = diag.ErrorLevel
			return "", refusal
		}
		return filepath.Join(w.FilesElsewhere(), name.Dir()), w.Tree.Write(name.Path(file), []byte(text))
	})
	if err != nil {
		return Result{}, err
	}
	result, err := e.Reconcile(ctx, name, Input{Request: &phases.Request{}})
	result.Events = append([]string{"started in " + dir}, result.Events...)
	return result, err
}
