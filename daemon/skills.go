package daemon

import (
	"context"
	"slices"

	"specwatch/resolver"
	"specwatch/watcher"
)

// watchSkills watches the few paths, in the project and the home, that the registry is made from.
func (l *loop) watchSkills() (stop func()) {
	stops := []func(){
		l.watchFor(l.project.Root, resolver.ProjectScope.Concerns),
		l.watchFor(l.project.User.Home, resolver.UserScope.Concerns),
	}
	return func() {
		for _, stop := range stops {
			stop()
		}
		for _, stop := range l.linkedSkills {
			stop()
		}
	}
}

func (l *loop) watchFor(root string, concerns func(string) bool) (stop func()) {
	return l.watcher.Add(watcher.Tree{
		Root: root, Enter: concerns, Settled: func(watcher.Unit) { l.queue.add(skillsUnit) },
		Unit: func(file string) (watcher.Unit, bool) { return skillsUnit, concerns(file) },
	})
}

func (l *loop) refreshSkills(ctx context.Context) error {
	registry, changed, err := l.project.RefreshSkills(ctx)
	if err != nil {
		return err
	}
	// The watcher follows no link, so a linked skill is watched where it really is.
	dirs := registry.Linked()
	for dir, stop := range l.linkedSkills {
		if !slices.Contains(dirs, dir) {
			stop()
			delete(l.linkedSkills, dir)
		}
	}
	for _, dir := range dirs {
		if l.linkedSkills[dir] == nil {
			l.linkedSkills[dir] = l.watchFor(dir, resolver.IsSkillFile)
			l.queue.addBehind(skillsUnit) // it may have been saved before the watch began
		}
	}
	l.events.problemsOf(skillsUnit, registry.Problems)
	if changed {
		const format = "skills: %d, conventions: %d, in %s"
		l.events.log.Info().Msgf(format, len(registry.Skills), len(registry.Conventions), resolver.RegistryFile)
	}
	return nil
}
