package change

import (
	"slices"

	"specwatch/daemon/state"
	"specwatch/daemon/workspace"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

// Many projects may point to one store, and each has other code and other tests. So a change of the store
// belongs to the project in which a command or an agent first works on it, and only that one takes its steps.

// otherOwner is the project that a change belongs to, if that is not this one and still points to the store.
func (r *Reader) otherOwner(v *View) (owner state.Paths, exists bool) {
	root := v.State.Project
	if root == "" || root == r.Root || root == r.CheckoutOfWorkspace() {
		return state.Paths{}, false
	}
	owner = state.Project{Root: root, User: r.User}.Paths()
	return owner, owner.StateDir() == r.StateDir()
}

// own has a change belong to this project, if its tree is in a store.
func (r *Reader) own(v *View) {
	if r.Shared.ID != "" {
		v.State.Project = r.Root
	}
}

// refuseIfOthers fails for a change that belongs to another project.
func (r *Reader) refuseIfOthers(v *View) error {
	owner, exists := r.otherOwner(v)
	if !exists {
		return nil
	}
	name, fix := string(v.Change.Name), "Run this there."
	if r.mayTakeOver(v, owner) {
		fix = "Run this there, or move it here with specwatch continue " + name + "."
	}
	return diag.Error(diag.OtherProject, 0, name+" is built and tested in "+owner.Root, fix)
}

// mayTakeOver reports whether a change could move here and leave no work behind.
func (r *Reader) mayTakeOver(v *View, owner state.Paths) bool {
	record, err := workspace.KeeperAt(owner).Load(v.Change.Name)
	isRunning := slices.ContainsFunc(v.Graph.Nodes, func(node phases.Node) bool { return v.State.Runs[node.ID].Active != nil })
	return r.Shared.ID != "" && err == nil && !record.ByAgent && !isRunning
}
