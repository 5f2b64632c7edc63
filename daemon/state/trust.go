package state

import (
	"slices"
	"strings"
	"sync"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// Setting names something in a repository's config that needs a person's trust, or a file of its settings for an agent.
type Setting string

const (
	setUpSetting Setting = "setup_command"
	buildSetting Setting = "build_command"
	testSetting  Setting = "test_command"
	gatesSetting Setting = "gates"
)

func hookSetting(hook openspec.Hook) Setting { return Setting("hooks." + hook) }

// Grant is such a setting, with the exact value that is trusted.
type Grant struct {
	Setting Setting `json:"setting"`
	Value   string  `json:"value"`
	// IsForAgent is set for a file of settings for an agent.
	IsForAgent bool `json:"forAgent,omitempty"`
}

// Policy is a project's config as far as it is trusted.
type Policy struct {
	// Asked is all that the config needs trust for, and Pending the part that has none yet.
	Asked, Pending []Grant

	config  openspec.Config
	trusted func() []Grant
	// proposal is the set-up command that the project's lockfiles call for. Finding it reads some folders.
	proposal func() openspec.Command
}

func (p Project) trustFile() string { return "trust/" + p.Key() + ".json" }

// PolicyFor compares a config with what the user has trusted for this project.
func (p Project) PolicyFor(config openspec.Config) Policy {
	policy := Policy{Asked: grantsOf(config), config: config}
	policy.proposal = sync.OnceValue(func() openspec.Command { return proposeSetUp(p.Root) })
	policy.trusted = sync.OnceValue(func() []Grant {
		trusted, _ := Load[[]Grant](p.User.StateDisk(), p.trustFile()) // what cannot be read grants nothing
		return trusted
	})
	policy.Asked = append(policy.Asked, policy.removals()...)
	policy.Pending = slices.DeleteFunc(slices.Clone(policy.Asked), policy.IsTrusted)
	return policy
}

// AsIfTrusted is the policy of a config that is only judged by, and whose commands are never run.
func AsIfTrusted(config openspec.Config) Policy {
	grants := grantsOf(config)
	return Policy{Asked: grants, config: config, trusted: func() []Grant { return grants }, proposal: func() openspec.Command { return "" }}
}

// removals are the trusted build and test commands that the config no longer has. Taking
// one out takes trust, or an edit of the config would let an archive go untested.
func (p Policy) removals() (removals []Grant) {
	for _, g := range p.trusted() {
		isStillSet := slices.ContainsFunc(p.Asked, func(asked Grant) bool { return asked.Setting == g.Setting })
		if (g.Setting == buildSetting || g.Setting == testSetting) && g.Value != "" && !isStillSet {
			removals = append(removals, Grant{Setting: g.Setting})
		}
	}
	return removals
}

// IsTrusted reports whether the user has allowed exactly this.
func (p Policy) IsTrusted(g Grant) bool { return slices.Contains(p.trusted(), g) }

// SetUp is the command that readies a workspace: the config's, or else a proposed one. With none, it is "".
func (p Policy) SetUp() (command openspec.Command, awaitsTrust bool) {
	if p.config.SetUp != nil {
		command = *p.config.SetUp
	} else {
		command = p.proposal()
	}
	return command, command != "" && !p.IsTrusted(Grant{Setting: setUpSetting, Value: string(command)})
}

// WithProposal also asks for trust in the set-up command that is proposed, if there is one.
func (p Policy) WithProposal() Policy {
	command, awaitsTrust := p.SetUp()
	if p.config.SetUp != nil || command == "" {
		return p
	}
	proposed := []Grant{{Setting: setUpSetting, Value: string(command)}}
	p.Asked = slices.Concat(proposed, p.Asked)
	if awaitsTrust {
		p.Pending = slices.Concat(proposed, p.Pending)
	}
	return p
}

// WithAgentSettings also asks for trust in the repository's own settings for agents.
func (p Policy) WithAgentSettings(settings []Grant) Policy {
	p.Asked = slices.Concat(p.Asked, settings)
	p.Pending = slices.Concat(p.Pending, slices.DeleteFunc(slices.Clone(settings), p.IsTrusted))
	return p
}

func grantsOf(config openspec.Config) (grants []Grant) {
	if config.SetUp != nil {
		grants = append(grants, Grant{Setting: setUpSetting, Value: string(*config.SetUp)})
	}
	grants = append(grants, Grant{Setting: buildSetting, Value: string(config.Build)}, Grant{Setting: testSetting, Value: string(config.Test)})
	for _, hook := range openspec.Hooks {
		grants = append(grants, Grant{Setting: hookSetting(hook), Value: string(config.Hooks[hook])})
	}
	if config.Gates != nil {
		grants = append(grants, Grant{Setting: gatesSetting, Value: "[" + strings.Join(config.Gates, ", ") + "]"})
	}
	return slices.DeleteFunc(grants, func(g Grant) bool { return g.Value == "" })
}

// SaveTrust allows exactly these grants, and wakes the daemon. The caller holds the project's lock.
func (p Paths) SaveTrust(grants []Grant) error {
	if err := p.User.MakeStateDir(); err != nil {
		return err
	}
	if err := Save(p.User.StateDisk(), p.trustFile(), grants); err != nil {
		return err
	}
	return Save(p.StateDisk(), WakeFile, grants)
}

func (p Policy) isPending(setting Setting) bool {
	return slices.ContainsFunc(p.Pending, func(g Grant) bool { return g.Setting == setting })
}

// Commands lists the build command and then the test command, as far as they are set.
func (p Policy) Commands() []openspec.Command {
	commands := []openspec.Command{p.config.Build, p.config.Test}
	return slices.DeleteFunc(commands, func(c openspec.Command) bool { return c == "" })
}

// CommandsDigest identifies those commands. It is "" with none.
func (p Policy) CommandsDigest() spec.Digest {
	if len(p.Commands()) == 0 {
		return ""
	}
	return spec.DigestOf(p.config.Build, p.config.Test)
}

// CommandsAwaitTrust reports whether one of those commands may not run yet.
func (p Policy) CommandsAwaitTrust() bool {
	return p.isPending(buildSetting) || p.isPending(testSetting)
}

// Hook is a hook's command if it is set and trusted, and else "".
func (p Policy) Hook(hook openspec.Hook) openspec.Command {
	if p.isPending(hookSetting(hook)) {
		return ""
	}
	return p.config.Hooks[hook]
}

// Gates are the phases that need approval. Without trust, the config can only add to the default ones.
func (p Policy) Gates(graph phases.Graph) ([]phases.ID, diag.Problems) {
	if p.config.Gates == nil {
		return graph.DefaultGates(), nil
	}
	var gates []phases.ID
	var problems diag.Problems
	namesOtherPlan := false
	for _, name := range p.config.Gates {
		node, isKnown := graph.Node(name)
		if isKnown {
			gates = append(gates, node.ID)
			continue
		}
		// One list serves all the built-in schemas. A gate on the plan of one stands for that of a short one.
		if other, isBuiltIn := phases.BuiltInPhase(name); isBuiltIn && (graph.IsShort || other == phases.Fix) {
			namesOtherPlan = namesOtherPlan || graph.IsShort
			continue
		}
		message := "this change has no phase " + diag.Quote(name) + ", so the default gates apply too"
		fix := "Its phases are " + strings.Join(graph.Names(), ", ") + "."
		problems = append(problems, diag.Warning(diag.UnknownGate, p.config.GatesLine, message, fix))
	}
	if namesOtherPlan {
		gates = append(gates, graph.Nodes[0].ID)
	}
	removed := slices.DeleteFunc(graph.DefaultGates(), func(id phases.ID) bool { return slices.Contains(gates, id) })
	if len(removed) > 0 && p.isPending(gatesSetting) {
		const message = "removing a gate takes trust, so the default gates still apply"
		problems = append(problems, diag.Warning(diag.Untrusted, p.config.GatesLine, message, "Run specwatch trust."))
	}
	if len(problems) > 0 {
		gates = append(gates, removed...)
	}
	return gates, problems.In(p.config.File)
}
