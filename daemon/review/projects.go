package review

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/runner"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// followed is a project, and the watches on the folders that it had at the last look.
type followed struct {
	*project.Project
	watched  state.Paths
	unfollow func()
}

// shownProjects gives the roots by name, and lets go of the projects that are no longer among them.
func (s *Server) shownProjects(ctx context.Context) (map[state.ProjectName]string, error) {
	roots, err := s.user.ShownProjects(ctx)
	s.news.recheck("projects", func() bool {
		now, _ := s.user.ShownProjects(s.life) // the next request says what is wrong
		return maps.Equal(roots, now)
	})
	s.projectsMutex.Lock()
	defer s.projectsMutex.Unlock()
	for root, p := range s.opened {
		if !slices.Contains(slices.Collect(maps.Values(roots)), root) {
			p.unfollow()
			delete(s.opened, root)
		}
	}
	return roots, err
}

// open gives the project that a request names.
func (s *Server) open(r *http.Request) (*project.Project, error) {
	roots, err := s.shownProjects(r.Context())
	return s.openAmong(roots, state.ProjectName(r.PathValue("project")), err)
}

func (s *Server) openAmong(roots map[state.ProjectName]string, name state.ProjectName, listErr error) (*project.Project, error) {
	if root, isShown := roots[name]; isShown {
		return s.follow(root)
	}
	if listErr != nil {
		return nil, listErr
	}
	const fix = "Run specwatch ui in its folder, or register it with specwatch add."
	return nil, diag.Error(diag.NoProject, 0, "the page does not show a project "+diag.Quote(string(name)), fix)
}

// follow opens a project, and watches it from then on, wherever its store has its files now.
func (s *Server) follow(root string) (*project.Project, error) {
	found, err := s.user.RegisteredProject(root)
	s.news.recheck("folder "+root, func() bool {
		_, nowErr := s.user.RegisteredProject(root)
		return (nowErr == nil) == (err == nil)
	})
	if err != nil {
		return nil, err
	}
	s.projectsMutex.Lock()
	defer s.projectsMutex.Unlock()
	p := s.opened[root]
	if p == nil {
		// The page shows how things stand, not how they got there, so it needs no notices.
		p = &followed{Project: project.New(found, func(project.Notice) {}), unfollow: func() {}}
		s.opened[root] = p
	}
	paths := p.Paths()
	if !paths.Equal(p.watched) {
		p.unfollow()
		p.watched, p.unfollow = paths, s.news.follow(paths, func(name openspec.Name) { s.lookAfterSave(p.Project, name) })
	}
	wasWatched := paths.IsWatched()
	s.news.recheck("daemon "+root, func() bool { return paths.IsWatched() == wasWatched })
	return p.Project, nil
}

// lookAfterSave finds out whether a save, such as the tick of the last task, has left something to do.
func (s *Server) lookAfterSave(p *project.Project, name openspec.Name) {
	s.withoutDaemon(p, func() error {
		now, err := p.Engine.Look(s.life, string(name))
		s.lookAfter(p, now.Status)
		return err
	})
}

// lookAfter does for a change what no box starts. It runs the build and test commands, records the
// text that a tick in an editor was for, and notices a run whose process dies, which changes no file.
func (s *Server) lookAfter(p *project.Project, status *change.Status) {
	if status == nil {
		return
	}
	for _, run := range status.Runs {
		if run.Running {
			lock := p.Paths().RunLock(status.Name, run.Phase)
			s.news.recheck(string(lock), lock.IsHeld)
		}
	}
	if status.CommandsDue || status.HasUnrecordedTick {
		s.withoutDaemon(p, func() error {
			_, err := p.Advance(s.life, string(status.Name))
			return err
		})
	}
}

// withoutDaemon does in the background what a daemon would, unless the project has one. The page shows how it ends.
func (s *Server) withoutDaemon(p *project.Project, work func() error) {
	if s.life.Err() == nil && !p.Paths().IsWatched() {
		s.work.Go(func() { _ = runner.Guard(work) })
	}
}
