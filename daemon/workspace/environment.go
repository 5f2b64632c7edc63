package workspace

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"specwatch/daemon/state"
	"specwatch/gitstore/gitcmd"
)

// Environment is ours, less whatever would make a child use the user's folder: a Python
// environment with an editable install, say. The workspace's own .venv takes its place.
func (w *Workspace) Environment() (environment []string) {
	activated := os.Getenv("VIRTUAL_ENV")
	leadsBack := func(entry string) bool {
		resolved, _ := filepath.EvalSymlinks(entry) // one that does not exist is judged by its name
		return slices.ContainsFunc([]string{entry, resolved}, func(name string) bool {
			return isWithinFolder(name, w.keeper.Top()) || isWithinFolder(name, activated)
		})
	}
	for _, variable := range gitcmd.WithoutMisleading(os.Environ()) {
		name, value, _ := strings.Cut(variable, "=")
		entries := filepath.SplitList(value)
		switch upper := strings.ToUpper(name); {
		case upper == "VIRTUAL_ENV", upper == "PWD", upper == "OLDPWD":
		case upper == "PATH":
			own := []string{filepath.Join(w.Root(), ".venv", venvPrograms())}
			environment = append(environment, name+"="+joinList(append(own, slices.DeleteFunc(entries, leadsBack)...)))
		case slices.Contains(searchPaths, upper):
			environment = append(environment, name+"="+joinList(slices.DeleteFunc(entries, leadsBack)))
		case upper != "UV_PROJECT_ENVIRONMENT" && upper != "GOWORK" || !leadsBack(value):
			environment = append(environment, variable)
		}
	}
	return append(environment, "PWD="+w.Root(), state.CheckoutVariable+"="+w.keeper.paths.Root)
}

// venvPrograms is the folder of a Python environment that has its programs.
func venvPrograms() string {
	if runtime.GOOS == "windows" {
		return "Scripts"
	}
	return "bin"
}

// searchPaths are the variables, beside PATH, that list where code is looked for.
var searchPaths = []string{"PYTHONPATH", "NODE_PATH", "CLASSPATH", "RUBYLIB", "PERL5LIB", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"}

func joinList(entries []string) string { return strings.Join(entries, string(os.PathListSeparator)) }

func isWithinFolder(name, dir string) bool {
	return filepath.IsAbs(name) && dir != "" && isWithin(filepath.ToSlash(name), filepath.ToSlash(dir))
}

// ImportsFromCheckout reports whether the workspace's Python environment has an editable install of the user's folder,
// as when a set-up links to theirs. The tests would then run the user's code, and not the change's.
func (w *Workspace) ImportsFromCheckout() bool {
	installs, _ := doublestar.Glob(os.DirFS(w.Root()), "{.venv,venv}/{lib/*,Lib}/site-packages/{*.pth,*.egg-link,__editable__*.py}")
	return slices.ContainsFunc(installs, func(file string) bool {
		text, _ := os.ReadFile(filepath.Join(w.Root(), file)) // then Python cannot read it either
		paths := strings.FieldsFunc(strings.ReplaceAll(string(text), `\\`, `\`), func(r rune) bool { return strings.ContainsRune("\r\n'\"", r) })
		return slices.ContainsFunc(paths, func(name string) bool { return isWithinFolder(name, w.keeper.Top()) && !isWithinFolder(name, w.dir) })
	})
}
