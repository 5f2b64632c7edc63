package project

import (
	"os"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
)

// Grant is one thing in the repository's config that needs a person's trust.
type Grant struct {
	Setting string `json:"setting"`
	Value   string `json:"value"`
}

const gatesSetting = "gates"

func hookSetting(hook openspec.Hook) string { return "hooks." + string(hook) }

// grants lists what the config asks for.
func grants(c openspec.Config) []Grant {
	all := []Grant{{"build_command", string(c.Build)}, {"test_command", string(c.Test)}}
	for _, hook := range openspec.Hooks {
		all = append(all, Grant{hookSetting(hook), string(c.Hooks[hook])})
	}
	if c.Gates != nil {
		all = append(all, Grant{gatesSetting, "[" + strings.Join(c.Gates, ", ") + "]"})
	}
	return slices.DeleteFunc(all, func(g Grant) bool { return g.Value == "" })
}

// policy is the config as far as it is trusted.
type policy struct {
	config    openspec.Config
	pending   []Grant
	untrusted bool // a build or test command is pending
}

func (p *Project) trustFile() string { return "trust/" + p.key() + ".json" }

func (s *session) readPolicy() policy {
	p := policy{config: s.config, pending: grants(s.config)}
	if len(p.pending) > 0 {
		trusted, _ := recall[[]Grant](disk.At(s.User.State), s.trustFile()) // what cannot be read grants nothing
		p.pending = slices.DeleteFunc(p.pending, func(g Grant) bool { return slices.Contains(trusted, g) })
	}
	p.untrusted = p.awaits("build_command") || p.awaits("test_command")
	return p
}

// commands identifies the build and test commands; it is "" with none.
func (p policy) commands() phases.Digest {
	if p.config.Build+p.config.Test == "" {
		return ""
	}
	return phases.DigestOf(p.config.Build, p.config.Test)
}

func (p policy) awaits(setting string) bool {
	return slices.ContainsFunc(p.pending, func(g Grant) bool { return g.Setting == setting })
}

// gates are the gated phases. Without trust the config can only add to the default.
func (p policy) gates(graph phases.Graph) (gates []phases.ID, problems diag.Problems) {
	if p.config.Gates == nil {
		return graph.DefaultGates(), nil
	}
	for _, name := range p.config.Gates {
		if n, ok := graph.Node(name); ok {
			gates = append(gates, n.ID)
		} else {
			problems = append(problems, diag.Warning(diag.UnknownGate, p.config.GatesLine, "this change has no phase "+diag.Quote(name)+", so the default gates apply too",
				"Its phases are "+strings.Join(graph.Names(), ", ")+"."))
		}
	}
	removed := slices.DeleteFunc(graph.DefaultGates(), func(id phases.ID) bool { return slices.Contains(gates, id) })
	if len(removed) > 0 && p.awaits(gatesSetting) {
		problems = append(problems, diag.Warning(diag.Untrusted, p.config.GatesLine, "removing a gate takes trust, so the default gates still apply", "Run specwatch trust."))
	}
	if len(problems) > 0 {
		gates = append(gates, removed...)
	}
	return gates, problems.In(p.config.File)
}

// Grants lists what the config asks to be trusted with, and which of it is not yet.
func (p *Project) Grants() (all, pending []Grant, err error) {
	s, err := peek(p, func(s *session) (*session, error) { return s, nil })
	if err == nil && s.config.Problems.Block() {
		err = s.config.Problems
	}
	if err != nil {
		return nil, nil, err
	}
	return grants(s.config), s.policy().pending, nil
}

// Trust allows exactly these grants, which a person has just been shown.
func (p *Project) Trust(shown []Grant) error {
	if err := p.User.personOnly("trust a project"); err != nil {
		return err
	}
	if err := os.MkdirAll(p.User.State, 0o700); err != nil {
		return err
	}
	_, err := write(p, func(s *session) (struct{}, error) {
		if err := remember(disk.At(p.User.State), p.trustFile(), shown); err != nil {
			return struct{}{}, err
		}
		// The daemon watches the local state, not the user's folder.
		return struct{}{}, remember(s.state, WakeFile, shown)
	})
	return err
}

// WakeFile is the file of local state that changes when every change needs another look.
const WakeFile = "wake.json"
