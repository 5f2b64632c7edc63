package daemon

import (
	"path/filepath"
	"strings"
	"sync"

	"github.com/gen2brain/beeep"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/spec"
)

const appName = "specwatch"

// desktop takes one notification at a time, as the library shares its connection.
var desktop sync.Mutex

// notifyDesktop tells of gates and failures, since a service has no terminal.
func (l *loop) notifyDesktop(step change.Result) {
	if !l.project.User.Settings().Notifications {
		return
	}
	var news []string
	for _, event := range step.HookEvents {
		switch event.Hook {
		case openspec.OnGate:
			news = append(news, gateNews(event))
		case openspec.OnFailure:
			news = append(news, string(event.Phase)+" has failed.")
		case openspec.OnArchive: // nobody has to act
		}
	}
	if news == nil {
		return
	}
	// Names go as slugs, because some desktops read markup, or get the text through a script.
	title := spec.Slug(filepath.Base(l.project.Root)) + ": " + spec.Slug(string(step.Change))
	body := strings.Join(news, " ")
	if l.OpenChange != nil && notifyWithClick(title, body, func() { l.OpenChange(l.project.Root, step.Change) }) == nil {
		return
	}
	desktop.Lock()
	defer desktop.Unlock()
	beeep.AppName = appName
	_ = beeep.Notify(title, body, "") // having no desktop is no error
}

// gateNews leaves out a question's own words, for the same reason that the title has only slugs.
func gateNews(event change.HookEvent) string {
	if event.Questions != "" {
		return string(event.Phase) + " has a question for you."
	}
	return string(event.Phase) + " waits for you."
}
