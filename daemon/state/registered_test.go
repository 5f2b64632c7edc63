package state_test

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"specwatch/daemon/state"
	"specwatch/openspec/diag"
)

func TestTheListOfProjectsIsSortedAndHasEachOnce(t *testing.T) {
	user := newProject(t).User
	for i, step := range []struct {
		edit    func(context.Context, string) (bool, error)
		root    string
		changed bool
		roots   []string
	}{
		{user.Unregister, "/shop", false, nil},
		{user.Register, "/shop", true, []string{"/shop"}},
		{user.Register, "/depot", true, []string{"/depot", "/shop"}},
		{user.Register, "/shop", false, []string{"/depot", "/shop"}},
		{user.Unregister, "/shop", true, []string{"/depot"}},
	} {
		changed, err := step.edit(t.Context(), step.root)
		must(t, err)
		roots, err := user.RegisteredRoots()
		must(t, err)
		equal(t, fmt.Sprint("changed by step ", i), changed, step.changed)
		equal(t, fmt.Sprint("the list after step ", i), roots, step.roots)
	}
}

func TestProjectsRegisteredAtOnceAreAllKept(t *testing.T) {
	user, want := newProject(t).User, []string{"/a", "/b", "/c", "/d", "/e", "/f"}
	var group sync.WaitGroup
	for _, root := range want {
		group.Go(func() {
			if _, err := user.Register(t.Context(), root); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	roots, err := user.RegisteredRoots()
	must(t, err)
	equal(t, "the list", roots, want)
}

func TestAGarbledListOfProjectsIsNotOverwritten(t *testing.T) {
	const garbled = `{"version": 1, "data": ["/shop", "/de`
	user := newProject(t).User
	write(t, user.State, state.ProjectsFile, garbled)
	_, err := user.Register(t.Context(), "/other")
	wantCode(t, err, diag.GarbledState)
	equal(t, "the file", read(t, user.State, state.ProjectsFile), garbled)
}

func TestARegisteredProjectIsNotLookedForInTheFoldersAbove(t *testing.T) {
	project := newProject(t)
	write(t, project.Root, "openspec/config.yaml", "schema: spec-driven\n")
	write(t, project.Root, "src/main.go", "")
	below := filepath.Join(project.Root, "src")

	found, err := project.User.FindProject(below)
	must(t, err)
	equal(t, "the nearest project", found, project)
	found, err = project.User.RegisteredProject(project.Root)
	must(t, err)
	equal(t, "the registered project", found, project)
	_, err = project.User.RegisteredProject(below)
	wantCode(t, err, diag.NoProject)
}
