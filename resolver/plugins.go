package resolver

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"specwatch/openspec/disk"
)

// The agents' own files say which plugins are in use, and which skills are switched off. One
// that cannot be read says nothing here; its agent reports it.

func textOf(file ...string) string {
	found, _ := wholeDisk.Read(filepath.Join(file...), disk.MaxParsed)
	return found.Text()
}

func readJSON[T any](into *T, file ...string) { _ = json.Unmarshal([]byte(textOf(file...)), into) }

func foldersIn(dir ...string) (folders []string) {
	entries, _ := wholeDisk.List(filepath.Join(dir...))
	for _, entry := range entries {
		if !entry.Type().IsRegular() {
			folders = append(folders, filepath.Join(filepath.Join(dir...), entry.Name()))
		}
	}
	return folders
}

// claudeSettings are the user's, with the project's over them.
type claudeSettings struct {
	EnabledPlugins map[string]bool
	SkillOverrides map[string]string
}

func (p Places) claudeSettings() (settings claudeSettings) {
	readJSON(&settings, p.Home, ".claude", "settings.json")
	readJSON(&settings, p.Root, ".claude", "settings.json")
	readJSON(&settings, p.Root, ".claude", "settings.local.json")
	return settings
}

type codexConfig struct {
	Plugins map[string]struct{ Enabled *bool }
	Skills  struct {
		Config []struct {
			Name, Path string
			Enabled    *bool
		}
	}
}

func (p Places) codexConfig() (config codexConfig) {
	_ = toml.Unmarshal([]byte(textOf(p.Home, ".codex", "config.toml")), &config)
	return config
}

func isOff(enabled *bool) bool { return enabled != nil && !*enabled }

func (p Places) pluginSkillFolders() (folders []string) {
	for _, plugin := range slices.Concat(p.claudePlugins(), p.codexPlugins(), p.geminiExtensions(), p.copilotPlugins()) {
		folders = append(folders, filepath.Join(plugin, "skills"))
	}
	return folders
}

func (p Places) claudePlugins() (folders []string) {
	var installed struct {
		Plugins map[string][]struct{ InstallPath, ProjectPath string }
	}
	readJSON(&installed, p.Home, ".claude", "plugins", "installed_plugins.json")
	if len(installed.Plugins) == 0 {
		return nil
	}
	enabled := p.claudeSettings().EnabledPlugins
	for _, name := range slices.Sorted(maps.Keys(installed.Plugins)) {
		isEnabled, isListed := enabled[name]
		for _, one := range installed.Plugins[name] {
			isForHere := one.ProjectPath == "" || one.ProjectPath == p.Root || isBelow(one.ProjectPath, p.Root)
			if (isEnabled || !isListed) && isForHere && one.InstallPath != "" {
				folders = append(folders, one.InstallPath)
			}
		}
	}
	return folders
}

// codexPlugins takes the version of each that was installed last.
func (p Places) codexPlugins() (folders []string) {
	plugins := p.codexConfig().Plugins
	for _, key := range slices.Sorted(maps.Keys(plugins)) {
		name, marketplace, _ := strings.Cut(key, "@")
		versions := foldersIn(p.Home, ".codex", "plugins", "cache", marketplace, name)
		if !isOff(plugins[key].Enabled) && len(versions) > 0 {
			folders = append(folders, slices.MaxFunc(versions, func(a, b string) int { return savedAt(a).Compare(savedAt(b)) }))
		}
	}
	return folders
}

func savedAt(file string) time.Time {
	info, err := wholeDisk.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// geminiExtensions goes by the last override that covers the project. One that starts with "!" disables.
func (p Places) geminiExtensions() []string {
	var enablement map[string]struct{ Overrides []string }
	readJSON(&enablement, p.Home, ".gemini", "extensions", "extension-enablement.json")
	here := filepath.ToSlash(p.Root) + "/"
	return slices.DeleteFunc(foldersIn(p.Home, ".gemini", "extensions"), func(folder string) (isDisabled bool) {
		for _, override := range enablement[filepath.Base(folder)].Overrides {
			place, disables := strings.CutPrefix(override, "!")
			place, hasSubfolders := strings.CutSuffix(place, "*")
			if here == place || hasSubfolders && strings.HasPrefix(here, place) {
				isDisabled = disables
			}
		}
		return isDisabled
	})
}

type copilotSettings struct {
	EnabledPlugins map[string]*bool
	DisabledSkills []string
}

func (p Places) copilotSettings() (settings copilotSettings) {
	readJSON(&settings, p.Home, ".copilot", "settings.json")
	return settings
}

func (p Places) copilotPlugins() (folders []string) {
	for _, marketplace := range foldersIn(p.Home, ".copilot", "installed-plugins") {
		enabled := p.copilotSettings().EnabledPlugins
		for _, folder := range foldersIn(marketplace) {
			if !isOff(enabled[filepath.Base(folder)+"@"+filepath.Base(marketplace)]) {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// switchedOff has the skills that any agent is told not to use by itself: their names in lower case, and their files.
func (p Places) switchedOff() map[string]bool {
	var gemini struct{ Skills struct{ Disabled []string } }
	readJSON(&gemini, p.Home, ".gemini", "settings.json")
	names := slices.Concat(gemini.Skills.Disabled, p.copilotSettings().DisabledSkills)
	for name, override := range p.claudeSettings().SkillOverrides {
		if override == "off" || override == "user-invocable-only" {
			names = append(names, name)
		}
	}
	off := map[string]bool{}
	for _, skill := range p.codexConfig().Skills.Config {
		if isOff(skill.Enabled) {
			names, off[skill.Path] = append(names, skill.Name), true
		}
	}
	for _, name := range names {
		off[strings.ToLower(name)] = true
	}
	return off
}
