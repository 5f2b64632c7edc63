package openspec

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// Command is a shell command line.
type Command string

// Hook is a moment at which a project may run a command.
type Hook string

const (
	OnGate    Hook = "gate_opened"
	OnFailure Hook = "phase_failed"
	OnArchive Hook = "archived"
)

// Hooks lists the hooks.
var Hooks = []Hook{OnGate, OnFailure, OnArchive}

// Config is openspec/config.yaml.
type Config struct {
	File    string
	Schema  string
	Context string
	Rules   map[string][]string // by phase
	TDD     bool
	// Store is artifact_store.mode, and StoreProject the project's name there.
	Store, StoreProject string
	StoreLine           int
	// Pointer is the store that has the project's tree, and References those whose specs it only reads.
	Pointer    StoreID
	References []StoreID
	// MayPoint is set where there is a key "store", whatever else is wrong with the config.
	MayPoint bool

	Build, Test Command
	// SetUp readies a workspace. It is nil where the config does not say, and "" for none.
	SetUp *Command
	// Results are the patterns of the files in which the commands leave their results.
	Results []string
	// ParallelCommands lets several changes' commands run at once.
	ParallelCommands bool
	// InPlace has agents work in the user's folder, and not in workspaces.
	InPlace bool
	Hooks   map[Hook]Command
	// Gates is nil for the default.
	Gates        []string
	GatesLine    int
	CommitBranch bool
	// RequireChange are the patterns of the code that a pull request may touch only with a change.
	RequireChange []string
	// HasOwnKey is set where there is a key "specwatch", whatever else is wrong with the config.
	HasOwnKey bool

	Problems diag.Problems
}

// Config reads the config; a project with none has the defaults.
func (t *Tree) Config() Config {
	name := ConfigFile
	if !t.Exists(name) && t.Exists(OtherConfigFile) {
		name = OtherConfigFile
	}
	f, err := t.Read(name, disk.MaxParsed)
	config := ParseConfig(f.Text())
	if err != nil {
		config.Problems = diag.Problems{disk.Unreadable(name, err)}
	}
	config.File, config.Problems = name, config.Problems.In(name)
	return config
}

// ParseConfig reads a config's text.
func ParseConfig(text string) Config {
	c := Config{Rules: map[string][]string{}, Hooks: map[Hook]Command{}}
	hasKey := func(key string) bool { return strings.HasPrefix(text, key+":") || strings.Contains(text, "\n"+key+":") }
	c.HasOwnKey, c.MayPoint = hasKey("specwatch"), hasKey("store")
	root, problems := ParseYAML(mendRules(text))
	if problems != nil {
		c.Problems = problems
		return c
	}
	if root.exists() && !root.isMapping() {
		c.fault(root, "the config is not a list of settings", `Write each as "key: value".`)
	}
	c.Schema, c.Context, c.Store = root.At("schema").Text(), root.At("context").Text(), root.At("artifact_store", "mode").Text()
	c.StoreProject, c.StoreLine = root.At("artifact_store", "project").Text(), root.At("artifact_store", "mode").line()
	c.TDD = root.At("strict_tdd").isOn() || root.At("testing", "strict_tdd").isOn()
	for phase, rules := range root.At("rules").entries() {
		c.readRules(cmp.Or(map[string]string{"spec": "specs"}[phase.Text()], phase.Text()), rules)
	}
	for phase, operation := range root.At("operations").entries() {
		c.readRules(phase.Text(), operation.At("guidance"))
	}
	c.readStores(root)
	c.HasOwnKey = c.HasOwnKey || root.At("specwatch").exists()
	c.readOwn(root.At("specwatch"))
	c.findStrayKeys(root)
	return c
}

// findStrayKeys finds settings of ours that a slip has put among other tools' keys, where they would do nothing.
func (c *Config) findStrayKeys(root Node) {
	for key, value := range root.entries() {
		name := key.Text()
		isUnmistakable := name == "gates" || name == "require_change" || value.At("test_command").exists() || value.At("build_command").exists()
		first, _, _ := strings.Cut(strings.ToLower(name), ".")
		switch {
		case first == "specwatch" && name != first:
			c.HasOwnKey = true
			c.fault(key, "there is no setting "+diag.Quote(name), `Write "specwatch:" in lower case, and indent each key below the one that it belongs to.`)
		case c.HasOwnKey && slices.Contains(ownKeys, name) && (!root.At("specwatch").exists() || isUnmistakable):
			c.fault(key, name+" is outside specwatch", `Indent it below "specwatch:".`)
		}
	}
}

var ownKeys = []string{"gates", "commit", "workspace", "verify", "hooks", "require_change"}

func (c *Config) readRules(phase string, rules Node) {
	add := func(rule string) {
		if rule != "" {
			c.Rules[phase] = append(c.Rules[phase], rule)
		}
	}
	for _, item := range rules.Items() {
		if item.isScalar() {
			add(item.Text())
		}
		for key, value := range item.entries() {
			switch setting := phase + "." + key.Text(); {
			case setting == "apply.tdd":
				c.TDD = value.isOn()
			case setting == "verify.test_command":
				c.Test = Command(value.Text())
			case setting == "verify.build_command":
				c.Build = Command(value.Text())
			case !value.isScalar():
				for _, rule := range value.Items() {
					add(rule.Text())
				}
			case value.Text() != "" && value.Text() != "0":
				add(key.Text() + ": " + value.Text())
			}
		}
	}
}

// readOwn is strict, since a mistyped key here would silently drop a gate or a test.
func (c *Config) readOwn(own Node) {
	c.known(own, "specwatch", ownKeys...)
	c.RequireChange = c.patterns(own.At("require_change"))
	if gates := own.At("gates"); gates.exists() {
		c.Gates, c.GatesLine = []string{}, gates.line()
		for _, gate := range gates.Items() {
			c.Gates = append(c.Gates, strings.Fields(strings.ReplaceAll(gate.Text(), ",", " "))...)
		}
	}
	c.CommitBranch = c.choice(own, "commit", "history", "branch")
	c.InPlace = c.choice(own, "workspace", "isolated", "in-place")
	c.known(own.At("verify"), "specwatch.verify", "setup_command", "build_command", "test_command", "results", "parallel")
	c.Results = c.patterns(own.At("verify", "results"))
	if setUp := own.At("verify", "setup_command"); setUp.exists() {
		c.SetUp = new(Command)
		c.command(setUp, c.SetUp)
	}
	c.ParallelCommands = own.At("verify", "parallel").isOn()
	c.command(own.At("verify", "build_command"), &c.Build)
	c.command(own.At("verify", "test_command"), &c.Test)
	c.known(own.At("hooks"), "specwatch.hooks", string(OnGate), string(OnFailure), string(OnArchive))
	for _, hook := range Hooks {
		var command Command
		if c.command(own.At("hooks", string(hook)), &command); command != "" {
			c.Hooks[hook] = command
		}
	}
}

// RequiresChange reports whether the last pattern that matches a file, or a folder above it, is not one that opens with "!".
func (c Config) RequiresChange(file string) (isRequired bool) {
	for _, pattern := range c.RequireChange {
		pattern, isException := strings.CutPrefix(pattern, "!")
		if !strings.Contains(pattern, "/") && strings.Contains(pattern, "*") {
			pattern = "**/" + pattern // as in .gitignore, "*.go" is at any depth
		}
		if doublestar.MatchUnvalidated(pattern, file) || doublestar.MatchUnvalidated(pattern+"/**", file) {
			isRequired = !isException
		}
	}
	return isRequired
}

func (c *Config) patterns(list Node) (patterns []string) {
	for _, item := range list.Items() {
		pattern := path.Clean(strings.ReplaceAll(item.Text(), `\`, "/"))
		switch {
		case item.Text() == "":
		case !item.isScalar() || !fs.ValidPath(pattern) || !doublestar.ValidatePattern(pattern):
			c.fault(item, diag.Quote(item.Text())+" is no pattern of files inside the project", `Write it as "src/**/*.xml", in quotes.`)
		default:
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// choice reads a setting that has two values, and reports whether it has the unusual one.
func (c *Config) choice(own Node, key, usual, other string) bool {
	value := own.At(key)
	if !slices.Contains([]string{"", usual, other}, value.Text()) {
		c.fault(value, "specwatch."+key+" is "+diag.Quote(value.Text()), fmt.Sprintf("Make it %q or %q.", usual, other))
	}
	return value.Text() == other
}

func (c *Config) command(value Node, into *Command) {
	if value.isScalar() {
		*into = Command(value.Text())
	} else if value.exists() {
		c.fault(value, "a command is one line of text", "Put it in quotes, and join several with &&.")
	}
}

func (c *Config) known(section Node, name string, keys ...string) {
	fix := "It takes " + strings.Join(keys, ", ") + "."
	if section.exists() && !section.isMapping() {
		c.fault(section, name+" is not a list of settings", fix)
	}
	for key := range section.entries() {
		if !slices.Contains(keys, key.Text()) {
			c.fault(key, fmt.Sprintf("%s has no setting %s", name, diag.Quote(key.Text())), fix)
		}
	}
}

func (c *Config) fault(at Node, message, fix string) {
	c.Problems = append(c.Problems, diag.Error(diag.BadConfig, at.line(), message, fix))
}
