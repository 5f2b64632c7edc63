package state

import (
	"context"
	"path/filepath"
	"slices"
)

// ProjectsFile lists, in the user's state folder, the projects that the service looks after.
const ProjectsFile = "projects.json"

// RegisteredRoots gives the roots of those projects.
func (u User) RegisteredRoots() ([]string, error) {
	return LoadStrictly[[]string](u.StateDisk(), ProjectsFile)
}

// Register adds a project to the list, and reports whether it is new there.
func (u User) Register(ctx context.Context, root string) (bool, error) {
	return u.editRegistered(ctx, func(roots []string) []string {
		roots = append(roots, root)
		slices.Sort(roots)
		return slices.Compact(roots)
	})
}

// Unregister takes a project off the list, and reports whether it was there.
func (u User) Unregister(ctx context.Context, root string) (bool, error) {
	return u.editRegistered(ctx, func(roots []string) []string {
		return slices.DeleteFunc(roots, func(other string) bool { return other == root })
	})
}

func (u User) editRegistered(ctx context.Context, edit func(roots []string) []string) (changed bool, err error) {
	held, err := Lock(filepath.Join(u.State, "projects.lock")).Take(ctx)
	if err != nil {
		return false, err
	}
	defer held.Release()
	before, err := u.RegisteredRoots()
	if err != nil {
		return false, err
	}
	after := edit(slices.Clone(before))
	if slices.Equal(before, after) {
		return false, nil
	}
	return true, Save(u.StateDisk(), ProjectsFile, after)
}
