package project

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"

	"specwatch/daemon/agent"
	"specwatch/daemon/store"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// User is where one person's own files are.
type User struct {
	Home, Config, State, Cache string
	// InAgent is set in a process that an agent, a test or a hook has started.
	InAgent bool
}

// CurrentUser finds the folders of whoever runs the program.
func CurrentUser() User {
	return User{
		Home: xdg.Home, Config: filepath.Join(xdg.ConfigHome, "specwatch"), State: filepath.Join(xdg.StateHome, "specwatch"),
		Cache: filepath.Join(xdg.CacheHome, "specwatch"), InAgent: os.Getenv(agent.RunVariable) != "" || os.Getenv(phaseVariable) != "",
	}
}

// At is another user with that home, whose folders are laid out as by default.
func (u User) At(home string) User {
	if home == u.Home {
		return u
	}
	rebase := func(dir, usual string) string {
		if rel, err := filepath.Rel(u.Home, dir); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(home, rel)
		}
		return filepath.Join(home, usual, "specwatch")
	}
	return User{Home: home, Config: rebase(u.Config, ".config"), State: rebase(u.State, ".local/state"), Cache: rebase(u.Cache, ".cache")}
}

// SettingsFile is the user's own config, in their config folder.
const SettingsFile = "config.yaml"

// Settings are the user's own config.
type Settings struct {
	Agent agent.Settings `yaml:"agent"`
	Store struct {
		Mode store.Mode `yaml:"mode"`
	} `yaml:"artifact_store"`
	Engram store.Server `yaml:"engram"`
	// Notifications are the service's, on the desktop.
	Notifications bool `yaml:"notifications"`

	Problems diag.Problems `yaml:"-"`
}

// Settings reads the user's config.
func (u User) Settings() (settings Settings) {
	settings.Notifications = true
	f, err := disk.At(u.Config).Read(SettingsFile, disk.MaxParsed)
	var problems diag.Problems
	if err != nil {
		problems = diag.Problems{disk.Unreadable("", err).In("")}
	} else if f.Data != nil {
		problems = openspec.ReadYAMLStrictly(f.Text(), &settings)
	}
	for _, program := range settings.Agent.Programs() {
		if err := cmp.Or(program.Check(), settings.Store.Mode.Check()); err != nil && problems == nil {
			problems = diag.Problems{diag.Error(diag.BadConfig, 0, err.Error(), "")}
		}
	}
	settings.Problems = problems.In(filepath.Join(u.Config, SettingsFile))
	return settings
}

// personOnly refuses what an agent must not do for itself. It guards against an eager agent, and is no sandbox.
func (u User) personOnly(what string) error {
	if u.InAgent {
		return diag.Error(diag.InAgent, 0, "only a person can "+what+", and this is running inside an agent", "Finish your phase, and leave the decision to them.")
	}
	return nil
}
