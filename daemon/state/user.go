// Package state is what specwatch keeps outside openspec/: where a project's files and
// history lie, its locks, each change's local state, and the user's settings, trust and
// list of projects.
package state

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// The variables that a child process gets.
const (
	// RunVariable has the run's ID, which also finds the processes that the child leaves behind.
	RunVariable       = "SPECWATCH_RUN"
	ChangeVariable    = "SPECWATCH_CHANGE"
	ChangeDirVariable = "SPECWATCH_CHANGE_DIR"
	PhaseVariable     = "SPECWATCH_PHASE"
	ModelVariable     = "SPECWATCH_MODEL"
	CheckoutVariable  = "SPECWATCH_CHECKOUT"
	QuestionsVariable = "SPECWATCH_QUESTIONS"
	HookVariable      = "SPECWATCH_HOOK"
)

// The variables with which a service is told where its user's files are.
const (
	ConfigDirVariable = "SPECWATCH_CONFIG_DIR"
	StateDirVariable  = "SPECWATCH_STATE_DIR"
)

// User is where one person's own files are.
type User struct {
	Home, Config, State string
	// InAgent is set in a process that an agent, a test or a hook has started.
	InAgent bool
}

// CurrentUser finds the folders of whoever runs the program.
func CurrentUser() User {
	return User{
		Home:    xdg.Home,
		Config:  cmp.Or(os.Getenv(ConfigDirVariable), filepath.Join(xdg.ConfigHome, "specwatch")),
		State:   cmp.Or(os.Getenv(StateDirVariable), filepath.Join(xdg.StateHome, "specwatch")),
		InAgent: os.Getenv(RunVariable) != "" || os.Getenv(PhaseVariable) != "",
	}
}

// At is another user with that home. Their folders lie in it as ours do in ours, or else as by default.
func (u User) At(home string) User {
	if home == u.Home {
		return u
	}
	inOtherHome := func(dir, usual string) string {
		rel, err := filepath.Rel(u.Home, dir)
		if err != nil || !filepath.IsLocal(rel) {
			return filepath.Join(home, usual, "specwatch")
		}
		return filepath.Join(home, rel)
	}
	return User{Home: home, Config: inOtherHome(u.Config, ".config"), State: inOtherHome(u.State, ".local/state")}
}

// RequirePerson refuses what an agent must not do for itself. It guards against an eager agent, and is no sandbox.
func (u User) RequirePerson(action string) error {
	if !u.InAgent {
		return nil
	}
	message := "only a person can " + action + ", and this is running inside an agent"
	return diag.Error(diag.InAgent, 0, message, "Finish your phase, and leave the decision to them.")
}

// StateDisk is the user's state folder, which need not exist yet.
func (u User) StateDisk() disk.Disk { return disk.At(u.State) }

// MakeStateDir makes the user's state folder, for their eyes only.
func (u User) MakeStateDir() error { return os.MkdirAll(u.State, 0o700) }
