package service

import (
	"cmp"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"specwatch/daemon/state"
	"specwatch/openspec/diag"
)

// Options say which service is meant.
type Options struct {
	System  bool
	Account string // who a system service runs as
}

// caller is who asks, and where.
type caller struct {
	user    state.User
	system  string
	program string
	path    string
	// folders are the XDG variables that the caller has set.
	folders map[string]string
	// sudoer is set where someone has become root for this command.
	sudoer string
	lookup func(name string) (*user.User, error)
}

func currentCaller(u state.User) (caller, error) {
	c := caller{user: u, system: runtime.GOOS, path: os.Getenv("PATH"), lookup: user.Lookup}
	if sudoer := cmp.Or(os.Getenv("SUDO_USER"), os.Getenv("DOAS_USER")); os.Geteuid() == 0 && sudoer != "root" {
		c.sudoer = sudoer
	}
	c.folders = map[string]string{}
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		if dir := os.Getenv(variable); dir != "" {
			c.folders[variable] = dir
		}
	}
	var err error
	c.program, err = os.Executable()
	return c, err
}

func refusal(message, fix string) error { return diag.Error(diag.Service, 0, message, fix) }

// plan gives the service's definition, and the user whose projects it looks after.
func (c caller) plan(o Options) (Definition, state.User, error) {
	owner := c.user
	switch {
	case c.system == "windows" && !o.System:
		return Definition{}, owner, refusal("Windows has no user services", "In an administrator's terminal, add --system --user NAME.")
	case !o.System && c.sudoer != "":
		return Definition{}, owner, refusal("under sudo this would run your projects as root", "Leave out sudo, or add --system --user "+c.sudoer+".")
	case o.System != (o.Account != ""):
		return Definition{}, owner, refusal("a system service needs both --system and --user NAME", "It runs as that user, never as root by default.")
	case o.System:
		account, err := c.lookup(o.Account)
		if err != nil || strings.ContainsAny(o.Account, " \n{\"") && c.system != "windows" {
			return Definition{}, owner, refusal("there is no user "+diag.Quote(o.Account), "Give an account of this machine.")
		}
		if account.Uid == "0" && c.sudoer != "" {
			return Definition{}, owner, refusal("this would run projects as root", "Use --user "+c.sudoer+". Root can install it for itself from its own login.")
		}
		owner = c.user.At(account.HomeDir)
		if c.system == "windows" {
			o.Account = account.Username // with its domain, as the service manager wants
		}
	}
	// A service does not get the login shell's environment, so it is told where everything is.
	// Agents inherit all of it, so our folders go by our own variables, and the XDG ones only as their owner has them.
	env := map[string]string{"PATH": c.searchPath(owner), state.ConfigDirVariable: owner.Config, state.StateDirVariable: owner.State}
	if owner.Home == c.user.Home {
		maps.Copy(env, c.folders)
	}
	if c.system != "windows" {
		env["HOME"] = owner.Home
	}
	return Definition{Program: c.program, Account: o.Account, Home: owner.Home, Env: env}, owner, nil
}

// searchPath is the caller's PATH, and then where agents and tools usually install themselves.
func (c caller) searchPath(owner state.User) string {
	dirs := slices.DeleteFunc(filepath.SplitList(c.path), func(dir string) bool {
		return !filepath.IsAbs(dir) || owner.Home != c.user.Home && strings.HasPrefix(dir, c.user.Home+string(filepath.Separator))
	})
	usual := []string{filepath.Dir(c.program)}
	for _, dir := range []string{".local/bin", "bin", "go/bin", ".cargo/bin", ".npm-global/bin", ".bun/bin", ".opencode/bin"} {
		usual = append(usual, filepath.Join(owner.Home, dir))
	}
	for _, dir := range usual {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}
