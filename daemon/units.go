package daemon

import (
	"path"
	"strings"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/resolver"
	"specwatch/watcher"
)

// A unit is what settles, and is worked on, together. Its name is its path
// from the project's root: a change, a top-level domain, the inbox.
const (
	inboxUnit  watcher.Unit = openspec.InboxDir
	specsUnit  watcher.Unit = openspec.SpecsDir
	configUnit watcher.Unit = openspec.ConfigFile // with the schemas
	skillsUnit watcher.Unit = resolver.RegistryFile
)

func changeUnit(name openspec.Name) watcher.Unit { return watcher.Unit(name.Dir()) }

// codeUnits are no paths: each stands for a look at one change's code, which no event announces.
const codeUnits = "code/"

func codeUnit(name openspec.Name) watcher.Unit { return watcher.Unit(codeUnits + name) }

// unitOf sorts a path below openspec/.
func unitOf(file string) (watcher.Unit, bool) {
	if openspec.Litter(path.Base(file)) {
		return "", false
	}
	top, rest, _ := strings.Cut(file, "/")
	name, _, _ := strings.Cut(rest, "/")
	switch dir := openspec.Dir + "/" + top; dir {
	case openspec.InboxDir:
		return inboxUnit, true
	case openspec.ConfigFile, openspec.OtherConfigFile, openspec.SchemasDir:
		return configUnit, true
	case openspec.SpecsDir:
		return watcher.Unit(path.Join(dir, name)), true
	case openspec.ChangesDir:
		if name == "" {
			return watcher.All, true
		}
		return changeUnit(openspec.Name(name)), openspec.Name(name).Valid()
	}
	return "", false
}

// isWatched leaves out the archive, which is never edited and can be very large.
func isWatched(dir string) bool {
	_, ok := unitOf(dir)
	return ok
}

// stateUnitOf sorts a path of the local state, where other processes leave word for the daemon.
func stateUnitOf(file string) (watcher.Unit, bool) {
	if file == state.WakeFile {
		return configUnit, true
	}
	return watcher.Unit(file), state.IsChangeFile(file)
}
