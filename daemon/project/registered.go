package project

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// ProjectsFile lists, in the user's state folder, the projects that the service looks after.
const ProjectsFile = "projects.json"

// Projects gives the roots of the registered projects.
func (u User) Projects() ([]string, error) {
	return recallStrictly[[]string](disk.At(u.State), ProjectsFile)
}

// Register adds a project to the list, or takes it off, and reports whether that changed the list.
func (u User) Register(root string, wanted bool) (bool, error) {
	if err := os.MkdirAll(u.State, 0o700); err != nil {
		return false, err
	}
	lock := flock.New(filepath.Join(u.State, "projects.lock"))
	if err := lock.Lock(); err != nil {
		return false, err
	}
	defer lock.Close()
	roots, err := u.Projects()
	if err != nil || slices.Contains(roots, root) == wanted {
		return false, err
	}
	if roots = slices.DeleteFunc(roots, func(other string) bool { return other == root }); wanted {
		roots = append(roots, root)
	}
	slices.Sort(roots)
	return true, remember(disk.At(u.State), ProjectsFile, roots)
}

// Open is a registered project, if its tree is there. It never looks in the folders above.
func (u User) Open(root string) (*Project, error) {
	if !exists(root) || !(&Project{Root: root, User: u}).Exists() {
		return nil, diag.Error(diag.NoProject, 0, "there is no openspec/ tree in "+root, "Mount or restore it, or run specwatch remove on it.")
	}
	return At(root, u)
}

func (u User) serviceLock() *flock.Flock { return flock.New(filepath.Join(u.State, "run.lock")) }

// Serving reports whether a process is looking after the registered projects.
func (u User) Serving() bool { return held(u.serviceLock()) }

// ClaimService makes the caller that process.
func (u User) ClaimService() (*Claim, error) {
	if err := os.MkdirAll(u.State, 0o700); err != nil {
		return nil, err
	}
	return claim(u.serviceLock(), diag.Error(diag.AlreadyRunning, 0, "specwatch is running for your registered projects already", "See specwatch service status."))
}

// Registered is one of the user's projects.
type Registered struct {
	Root     string `json:"root"`
	Watching bool   `json:"watching"`
	Changes  int    `json:"changes"`
	Problem  string `json:"problem,omitempty"`
}

// Survey says how each registered project is doing.
func (u User) Survey() ([]Registered, error) {
	roots, err := u.Projects()
	return openspec.Each(roots, func(root string) Registered {
		r := Registered{Root: root}
		p, err := u.Open(root)
		if err == nil {
			r.Watching = p.Watching()
			r.Changes, err = peek(p, func(s *session) (int, error) {
				names, err := s.tree.Changes()
				if err == nil && s.config.Problems.Block() {
					err = s.config.Problems
				}
				return len(names), err
			})
		}
		if err != nil {
			r.Problem = err.Error()
		}
		return r
	}), err
}
