package state

import (
	"fmt"
	"os"
	"path/filepath"

	"specwatch/gitstore/clone"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// Project is a project's root folder, and the user who works on it.
type Project struct {
	Root string
	User User
}

// ProjectAt is the project whose root is dir, whether or not it has been set up.
func (u User) ProjectAt(dir string) (Project, error) {
	noFolder := diag.Error(diag.NoFolder, 0, "there is no folder "+diag.Quote(dir), "Check the path.")
	root, err := filepath.Abs(dir)
	if err != nil {
		return Project{}, noFolder
	}
	root, err = filepath.EvalSymlinks(root)
	if err != nil {
		return Project{}, noFolder
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return Project{}, noFolder
	}
	return Project{Root: root, User: u}, nil
}

// FindProject is the nearest project at or above dir. In a workspace, an agent gets the copy that is
// there, and a person the project that it was made from.
func (u User) FindProject(dir string) (Project, error) {
	start, err := u.ProjectAt(dir)
	if err != nil {
		return Project{}, err
	}
	for p := start; ; p.Root = filepath.Dir(p.Root) {
		if p.Exists() {
			if checkout := p.CheckoutOfWorkspace(); checkout != "" && !u.InAgent {
				return u.ProjectAt(checkout)
			}
			return p, nil
		}
		if p.Root == filepath.Dir(p.Root) {
			message := fmt.Sprintf("there is no openspec/ tree in %s or above it", start.Root)
			return Project{}, diag.Error(diag.NoProject, 0, message, "Run specwatch init, or pick a project with -C DIR.")
		}
	}
}

// RegisteredProject is a project of the user's list, if its tree is there. It never looks in the folders above.
func (u User) RegisteredProject(root string) (Project, error) {
	if !Exists(root) || !(Project{Root: root, User: u}).Exists() {
		const fix = "Mount or restore it, or run specwatch remove on it."
		return Project{}, diag.Error(diag.NoProject, 0, "there is no openspec/ tree in "+root, fix)
	}
	return u.ProjectAt(root)
}

// WorkspacesDir has the project's workspaces. It is outside the user's folder, where tools that look in the
// folders above would find the user's dependencies, and outside .git, where agents refuse to write.
func (p Project) WorkspacesDir() string { return filepath.Join(p.User.State, "workspaces", p.Key()) }

// CheckoutFile lies beside a workspace's files, and has the root of the project that they came from.
const CheckoutFile = "specwatch-checkout"

// CheckoutOfWorkspace is that root if the project is the copy in a workspace, and else "".
func (p Project) CheckoutOfWorkspace() string {
	repository := clone.Find(p.Root)
	if repository == nil {
		return ""
	}
	root, _ := os.ReadFile(filepath.Join(filepath.Dir(repository.Top()), CheckoutFile)) // only a workspace has one
	return string(root)
}

// Key names the project in the user's state folder.
func (p Project) Key() string { return FileName(filepath.Base(p.Root), p.Root) }

// FileName is short and safe on any system. A person can read the label in it, and it is unique to identity.
func FileName(label, identity string) string {
	return spec.Slug(diag.Shorten(label, 40)) + "-" + string(spec.DigestOf(identity))
}

// Exists reports whether there is a file or folder at a path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
