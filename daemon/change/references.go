package change

import (
	"slices"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
	"specwatch/resolver"
)

// references index the specs of the stores that the config refers to.
func (r *Reader) references() (references []resolver.Reference) {
	for _, id := range r.Config.References {
		specs, err := r.specsOfStore(id)
		reference := resolver.Reference{Store: string(id), Specs: specs}
		if err != nil {
			reference.Trouble = diag.ProblemsOf(err)[0].Message
		}
		references = append(references, reference)
	}
	return references
}

func (r *Reader) specsOfStore(id openspec.StoreID) ([]resolver.ReferencedSpec, error) {
	store, err := r.User.SharedStore(id)
	if err != nil {
		return nil, err
	}
	tree, err := openspec.Open(store.Root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	return openspec.Each(tree.Specs().Domains(), func(domain merge.Domain) resolver.ReferencedSpec {
		found := resolver.ReferencedSpec{Domain: string(domain)}
		if document := tree.ReadSpec(domain).Document; document != nil {
			found.Summary = document.Summary()
		}
		return found
	}), nil
}

// allowedCommands are the user's own list, and those with which an agent reads the referenced specs.
func (r *Reader) allowedCommands() []string {
	if len(r.Config.References) == 0 {
		return r.Settings().Agent.Allow
	}
	return slices.Concat(r.Settings().Agent.Allow, []string{"specwatch show *", "specwatch list *"})
}

// StoreWarnings name the referenced stores that this machine lacks, and a pointer that has no effect.
func (r *Reader) StoreWarnings() (warnings diag.Problems) {
	for _, id := range r.Config.References {
		if _, err := r.User.SharedStore(id); err != nil {
			problem := diag.ProblemsOf(err)[0]
			warnings = append(warnings, diag.Warning(problem.Code, 0, problem.Message+", so agents do not get its specs", problem.Fix))
		}
	}
	if r.Config.Pointer != "" && r.Shared.ID == "" && r.Store.Current.IsInProject() && r.CheckoutOfWorkspace() == "" {
		message := "this points to the store " + diag.Quote(string(r.Config.Pointer)) + ", which is not used, since the project has a tree of its own"
		const fix = "If openspec/specs/ and openspec/changes/ are empty, delete them. Else take out the line."
		warnings = append(warnings, diag.Warning(diag.BadConfig, 0, message, fix))
	}
	return warnings.In(r.Config.File)
}
