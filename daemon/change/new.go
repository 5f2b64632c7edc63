package change

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/resolver"
)

// Beginning is what a change starts from. With no idea and nothing to describe, that is a proposal to fill in.
type Beginning struct {
	Title, Idea string
	// IsFix chooses the short path.
	IsFix bool
	// Describe is the full path of code that is to get its specs.
	Describe string
	// Schema and Goal go into its metadata, and Description into a README.md.
	Schema, Goal, Description string
	// IsEmpty has it start with no artifact.
	IsEmpty bool
}

// firstFile gives the file that the change starts with, if any, and its schema if that is not the project's.
func (b Beginning) firstFile(root string) (file, text, schema string, err error) {
	idea := strings.TrimSpace(b.Idea)
	switch {
	case b.Describe != "":
		code, err := pathInProject(root, b.Describe)
		text := "Describe what the code in `" + code + "` does today.\n\n" + idea
		return openspec.IdeaFile, strings.TrimSpace(text) + "\n", openspec.DescribeSchema, err
	case b.IsFix && idea == "":
		return "", "", "", diag.Error(diag.Empty, 0, "a fix needs a few words", "Say what is wrong.")
	case b.IsFix:
		return openspec.IdeaFile, idea + "\n", openspec.FixSchema, nil
	case b.IsEmpty || idea == "" && b.Schema != "":
		return "", "", b.Schema, nil
	case idea == "":
		return openspec.ProposalFile, resolver.Template(phases.Proposal), b.Schema, nil
	}
	return openspec.IdeaFile, idea + "\n", b.Schema, nil
}

func pathInProject(root, full string) (string, error) {
	resolved, err := filepath.EvalSymlinks(full)
	if err != nil {
		return "", diag.Error(diag.Missing, 0, "there is no file or folder "+diag.Quote(full), "Name the code that is to be described.")
	}
	inside, err := filepath.Rel(root, resolved)
	if err != nil || !filepath.IsLocal(inside) {
		return "", diag.Error(diag.Missing, 0, diag.Quote(full)+" is outside the project", "Name code below "+root+".")
	}
	return filepath.ToSlash(inside), nil
}

// New starts a change.
func (e *Engine) New(ctx context.Context, beginning Beginning) (Result, error) {
	name := openspec.Name(spec.Slug(beginning.Title))
	if !name.Valid() {
		const fix = "Use a few words, such as add-csv-export."
		return Result{}, diag.Error(diag.BadName, 0, diag.Quote(beginning.Title)+" cannot name a change", fix)
	}
	file, text, schema, err := beginning.firstFile(e.Root)
	if err != nil {
		return Result{}, err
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
		if schema != "" || beginning.Goal != "" || file == "" {
			if err := w.writeMetadata(name, openspec.Metadata{Schema: schema, Goal: beginning.Goal}); err != nil {
				return "", err
			}
		}
		if beginning.Description != "" {
			err = w.Tree.Write(name.Path("README.md"), []byte("# "+string(name)+"\n\n"+beginning.Description+"\n"))
		}
		if err == nil && file != "" {
			err = w.Tree.Write(name.Path(file), []byte(text))
		}
		return filepath.Join(w.FilesElsewhere(), name.Dir()), err
	})
	if err != nil {
		return Result{}, err
	}
	result, err := e.Reconcile(ctx, name, Input{Request: &phases.Request{}})
	result.Events = append([]string{"started in " + dir}, result.Events...)
	return result, err
}

// writeMetadata always names the schema, since the OpenSpec CLI refuses metadata that does not.
func (w *writer) writeMetadata(name openspec.Name, metadata openspec.Metadata) error {
	schema, problems := w.readSchema(cmp.Or(metadata.Schema, w.Config.Schema))
	if problems != nil {
		return problems
	}
	metadata.Schema = schema.Name
	return w.Tree.WriteMetadata(name, metadata)
}
