package query

import (
	"context"

	"specwatch/daemon/state"
	"specwatch/daemon/store"
	"specwatch/openspec"
)

// Registered is one of the projects that a user's service looks after.
type Registered struct {
	Root     string `json:"root"`
	Watching bool   `json:"watching"`
	Changes  int    `json:"changes"`
	Problem  string `json:"problem,omitempty"`
}

// RegisteredProjects says how each of them is doing.
func RegisteredProjects(ctx context.Context, user state.User) ([]Registered, error) {
	roots, err := user.RegisteredRoots()
	return openspec.Each(roots, func(root string) Registered {
		found, err := describeProject(ctx, user, root)
		if err != nil {
			found.Problem = err.Error()
		}
		return found
	}), err
}

func describeProject(ctx context.Context, user state.User, root string) (Registered, error) {
	found := Registered{Root: root}
	project, err := user.RegisteredProject(root)
	if err != nil {
		return found, err
	}
	paths := project.Paths()
	found.Watching = paths.IsWatched()
	folder, err := store.Open(ctx, paths)
	if err != nil {
		return found, err
	}
	defer folder.Close()
	names, err := folder.Tree.Changes()
	found.Changes = len(names)
	if err == nil && folder.Config.Problems.Block() {
		err = folder.Config.Problems
	}
	return found, err
}
