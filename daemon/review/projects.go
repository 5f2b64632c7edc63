package review

import (
	"specwatch/daemon/change"
	"specwatch/daemon/project"
	"specwatch/daemon/runner"
	"specwatch/openspec"
)

// follow opens a project, and watches it from then on.
func (s *Server) follow(root string) (*project.Project, error) {
	found, err := s.user.RegisteredProject(root)
	if err != nil {
		return nil, err
	}
	s.projectsMutex.Lock()
	p := s.opened[found.Root]
	if p == nil {
		p = project.New(found, func(project.Notice) {}) // the page shows how things stand, not how they got there
		s.opened[found.Root] = p
	}
	s.projectsMutex.Unlock()
	s.news.follow(p.Paths(), func(name openspec.Name) { s.lookAfterSave(p, name) })
	return p, nil
}

// lookAfterSave finds out whether a save, such as the tick of the last task, has made the build and test commands due.
func (s *Server) lookAfterSave(p *project.Project, name openspec.Name) {
	s.withoutDaemon(p, func() error {
		now, err := p.Engine.Look(s.life, string(name))
		s.runDueCommands(p, now.Status)
		return err
	})
}

// runDueCommands runs a change's build and test commands if they are due, since no box starts them.
func (s *Server) runDueCommands(p *project.Project, status *change.Status) {
	if status == nil || !status.CommandsDue {
		return
	}
	s.withoutDaemon(p, func() error {
		_, err := p.Advance(s.life, string(status.Name))
		return err
	})
}

// withoutDaemon does in the background what a daemon would, unless the project has one. The page shows how it ends.
func (s *Server) withoutDaemon(p *project.Project, work func() error) {
	if s.life.Err() == nil && !p.Paths().IsWatched() {
		s.work.Go(func() { _ = runner.Guard(work) })
	}
}
