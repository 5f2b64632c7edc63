package state

import (
	"cmp"
	"path/filepath"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// SettingsFile is the user's own config, in their config folder.
const SettingsFile = "config.yaml"

// Settings are the user's own config.
type Settings struct {
	Agent Agents `yaml:"agent"`
	Store struct {
		Mode StoreMode `yaml:"mode"`
	} `yaml:"artifact_store"`
	Engram EngramServer `yaml:"engram"`
	// Notifications are the service's, on the desktop.
	Notifications bool `yaml:"notifications"`

	Problems diag.Problems `yaml:"-"`
}

// EngramServer is where Engram answers. It never comes from a repository.
type EngramServer struct {
	URL   string `yaml:"url"`
	Token string `yaml:"token"`
}

// SettingsPath is the full path of the user's config.
func (u User) SettingsPath() string { return filepath.Join(u.Config, SettingsFile) }

// Settings reads the user's config.
func (u User) Settings() Settings {
	settings := Settings{Notifications: true}
	var problems diag.Problems
	file, err := disk.At(u.Config).Read(SettingsFile, disk.MaxParsed)
	if err != nil {
		problems = diag.Problems{disk.Unreadable("", err).In("")}
	} else if file.Data != nil {
		problems = openspec.ReadYAMLStrictly(file.Text(), &settings)
	}
	if err := cmp.Or(settings.Agent.check(), settings.Store.Mode.Check()); err != nil && problems == nil {
		problems = diag.Problems{diag.Error(diag.BadConfig, 0, err.Error(), "")}
	}
	settings.Problems = problems.In(u.SettingsPath())
	return settings
}
