package project

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"specwatch/daemon/store"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/resolver"
)

// Prepare makes whichever of the tree's folders are missing.
func (p *Project) Prepare() error {
	_, err := read(p, func(s *session) (struct{}, error) { return struct{}{}, s.tree.Prepare() })
	return err
}

// Adopt makes a project ready for a daemon: in the store chosen, if one is, and set up if it is not yet.
func (p *Project) Adopt(mode store.Mode) error {
	existed := p.Exists()
	err := p.Choose(mode)
	if err == nil && !existed {
		_, err = p.Init(false)
	} else if err == nil {
		err = p.Prepare()
	}
	return err
}

// Init sets up the tree, and lists the files that it wrote. It overwrites
// nothing. The commands that it finds need trust, so without verify it leaves
// them commented out, and an editor alone is still enough.
func (p *Project) Init(verify bool) ([]string, error) {
	return read(p, func(s *session) ([]string, error) {
		// The store may have this project already, from another machine.
		if s.home.Current == store.Engram {
			_, _ = s.sync(context.Background()) // status says if it is down
		}
		if err := s.tree.Prepare(); err != nil || s.tree.Exists(s.config.File) || exists(filepath.Join(s.Root, s.config.File)) {
			return nil, err
		}
		return []string{filepath.Join(s.elsewhere(), s.config.File)}, s.tree.Swap(s.config.File, nil, []byte(firstConfig(resolver.DetectStack(p.Root), verify)))
	})
}

func firstConfig(stack resolver.Stack, verify bool) string {
	off := func(on bool) string { return map[bool]string{false: "# "}[on] }
	names := strings.Join(stack.Names(), ", ")
	build, test := verify && stack.Build != "", verify && stack.Test != ""
	return fmt.Sprintf(`schema: spec-driven

# What every agent should know of this project.
%[1]scontext: |
%[1]s  Stack: %[2]s

# Rules for one phase: proposal, specs, design or tasks.
# rules:
#   specs:
#     - Give every limit as a number

# Whether apply writes each test before its code.
# strict_tdd: true

specwatch:
  # The phases that wait for a person. Removing one takes "specwatch trust".
  # gates: [proposal, specs, design, tasks, archive]

  # "branch" also commits approvals and archives on your current branch.
  commit: history

  # These must pass before an archive. They run only after "specwatch trust".
  %[3]sverify:
  %[4]s  build_command: %[5]q
  %[6]s  test_command: %[7]q
`, off(names != ""), cmp.Or(names, "the languages and frameworks"), off(build || test), off(build), cmp.Or(stack.Build, "make"), off(test), cmp.Or(stack.Test, "make test"))
}

// New starts a change, from an idea or else with a proposal to fill in.
func (p *Project) New(title, idea string) (Outcome, error) {
	return write(p, func(s *session) (Outcome, error) {
		name := openspec.Name(spec.Slug(title))
		if !name.Valid() {
			return Outcome{}, diag.Error(diag.BadName, 0, diag.Quote(title)+" cannot name a change", "Use a few words, such as add-csv-export.")
		}
		if s.tree.Exists(name.Dir()) {
			return Outcome{}, diag.Error(diag.NameTaken, 0, "there is a change "+diag.Quote(string(name))+" already", "Choose another name.")
		}
		file, text := openspec.IdeaFile, strings.TrimSpace(idea)+"\n"
		if strings.TrimSpace(idea) == "" {
			file, text = openspec.ProposalFile, resolver.Template(phases.Proposal)
		}
		if err := s.tree.Write(name.Path(file), []byte(text)); err != nil {
			return Outcome{}, err
		}
		outcome, err := s.reconcile(name, &order{})
		outcome.Events = append([]string{"started in " + filepath.Join(s.elsewhere(), name.Dir())}, outcome.Events...)
		return outcome, err
	})
}
