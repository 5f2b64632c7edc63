package state_test

import (
	"slices"
	"testing"

	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

func trust(t *testing.T, project state.Project, config openspec.Config) {
	t.Helper()
	paths, held, err := project.Lock()
	must(t, err)
	defer held.Release()
	must(t, paths.SaveTrust(project.PolicyFor(config).Asked))
}

func grant(setting state.Setting, value string) []state.Grant {
	return []state.Grant{{Setting: setting, Value: value}}
}

func TestTrustIsForExactValues(t *testing.T) {
	project := newProject(t)
	trust(t, project, openspec.Config{Build: "make", Test: "make test"})
	for _, c := range []struct {
		name    string
		config  openspec.Config
		pending []state.Grant
	}{
		{"the same", openspec.Config{Build: "make", Test: "make test"}, nil},
		{"one fewer", openspec.Config{Test: "make test"}, grant("build_command", "")},
		{"a longer command", openspec.Config{Build: "make", Test: "make test lint"}, grant("test_command", "make test lint")},
		{"another case", openspec.Config{Build: "Make", Test: "make test"}, grant("build_command", "Make")},
		{"another setting's value", openspec.Config{Build: "make test", Test: "make test"}, grant("build_command", "make test")},
	} {
		t.Run(c.name, func(t *testing.T) {
			policy := project.PolicyFor(c.config)
			if !slices.Equal(policy.Pending, c.pending) {
				t.Errorf("pending: got %v, want %v", policy.Pending, c.pending)
			}
			equal(t, "the commands await trust", policy.CommandsAwaitTrust(), c.pending != nil)
		})
	}
}

func TestTrustIsForOneProjectAndReplacesEarlierTrust(t *testing.T) {
	project, config := newProject(t), openspec.Config{Test: "make test"}
	trust(t, project, config)
	other := state.Project{Root: t.TempDir(), User: project.User}
	equal(t, "another project awaits trust", other.PolicyFor(config).CommandsAwaitTrust(), true)
	trust(t, project, openspec.Config{Test: "make check"})
	equal(t, "the earlier command awaits trust", project.PolicyFor(config).CommandsAwaitTrust(), true)
}

func TestTrustOfTheFirstReleaseHoldsUnlessItIsDamaged(t *testing.T) {
	const grants = `[{"setting": "test_command", "value": "make test"}]`
	for text, awaits := range map[string]bool{
		`{"version": 1, "data": ` + grants + `}`: false,
		`{"version": 1, "data": ` + grants:       true,
		`{"version": 2, "data": ` + grants + `}`: true,
	} {
		project := newProject(t)
		write(t, project.User.State, "trust/"+project.Key()+".json", text)
		equal(t, text, project.PolicyFor(openspec.Config{Test: "make test"}).CommandsAwaitTrust(), awaits)
	}
}

func TestAHookHasNoCommandUntilItIsTrusted(t *testing.T) {
	project := newProject(t)
	config := openspec.Config{Hooks: map[openspec.Hook]openspec.Command{openspec.OnGate: "echo gate"}}
	equal(t, "before", project.PolicyFor(config).Hook(openspec.OnGate), "")
	equal(t, "the commands await trust", project.PolicyFor(config).CommandsAwaitTrust(), false)
	trust(t, project, config)
	equal(t, "after", project.PolicyFor(config).Hook(openspec.OnGate), "echo gate")
}

func TestRemovingAGateTakesTrust(t *testing.T) {
	defaults := []string{"proposal", "specs", "design", "tasks", "archive"}
	more := append([]string{"verify"}, defaults...)
	for _, c := range []struct {
		name                  string
		trusted, asked, gates []string
		codes                 []diag.Code
	}{
		{name: "no setting", gates: defaults},
		{name: "one more, untrusted", asked: more, gates: more},
		{name: "fewer, untrusted", asked: []string{"verify"}, gates: more, codes: []diag.Code{diag.Untrusted}},
		{name: "none, untrusted", asked: []string{}, gates: defaults, codes: []diag.Code{diag.Untrusted}},
		{name: "fewer, trusted", trusted: []string{"archive"}, asked: []string{"archive"}, gates: []string{"archive"}},
		{name: "none, trusted", trusted: []string{}, asked: []string{}},
		{
			name: "fewer than were trusted", trusted: []string{"archive"}, asked: []string{},
			gates: defaults, codes: []diag.Code{diag.Untrusted},
		},
		{
			name: "an unknown one, trusted", trusted: []string{"review"}, asked: []string{"review"},
			gates: defaults, codes: []diag.Code{diag.UnknownGate},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			project := newProject(t)
			trust(t, project, openspec.Config{Gates: c.trusted})
			gates, problems := project.PolicyFor(openspec.Config{Gates: c.asked}).Gates(phases.GraphOf(openspec.BuiltIn()))
			var names []string
			for _, gate := range gates {
				names = append(names, string(gate))
			}
			equal(t, "the gates", names, c.gates)
			equal(t, "the problems", codesOf(problems), c.codes)
		})
	}
}
