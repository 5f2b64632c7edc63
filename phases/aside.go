package phases

import (
	"fmt"
	"slices"
	"strings"

	"specwatch/openspec/diag"
)

// Aside is what a run in a workspace wrote and its phase does not own. It has no effect, and is kept in a commit.
type Aside struct {
	Phase  ID     `json:"phase"`
	Worker Worker `json:"by"`
	// Files are in Commit, of the change's code repository.
	Files  []string `json:"files,omitempty"`
	Commit string   `json:"commit,omitempty"`
	// Remarks tell of what is kept elsewhere: an artifact that a person had edited too, say.
	Remarks []string `json:"remarks,omitempty"`
	// Seen is set once a person has approved something with this on show.
	Seen bool `json:"seen,omitempty"`
}

// Lines says what was set aside.
func (a Aside) Lines() (lines []string) {
	if len(a.Files) > 0 {
		lines = append(lines, fmt.Sprintf("%s: %s also wrote %s, which has no effect", a.Phase, a.Worker, SomeOf(a.Files)))
	}
	for _, remark := range a.Remarks {
		lines = append(lines, string(a.Phase)+": "+remark)
	}
	return lines
}

func (l *Local) setAside(aside Aside) {
	const most = 50
	if len(aside.Lines()) > 0 {
		l.Asides = append(l.Asides[max(0, len(l.Asides)-most+1):], aside)
	}
}

// showAsides warns of what has been set aside, up to the next approval that a person gives.
func (d *decider) showAsides() {
	for i, aside := range d.out.Local.Asides {
		if d.hasNewApproval && slices.ContainsFunc(d.in.Local.Asides, aside.isSame) {
			d.out.Local.Asides[i].Seen = true
		}
		if d.out.Local.Asides[i].Seen {
			continue
		}
		for n, line := range aside.Lines() {
			warning := diag.Warning(diag.SetAside, 0, line, "")
			if n == 0 && len(aside.Files) > 0 {
				warning.Fix = "specwatch diff " + string(d.in.Change.Name) + " --aside shows it."
			}
			if !slices.Contains(d.out.Problems, warning) {
				d.out.Problems = append(d.out.Problems, warning)
			}
		}
	}
}

func (a Aside) isSame(other Aside) bool {
	return a.Commit == other.Commit && slices.Equal(a.Remarks, other.Remarks)
}

// asidesNote tells a phase's agent what its earlier runs wrote in vain.
func (d *decider) asidesNote(n Node) (note string) {
	for _, aside := range d.out.Local.Asides {
		if aside.Phase == n.ID && !aside.Seen {
			note += "An earlier run of " + strings.Join(aside.Lines(), ". ") + ".\n\n"
		}
	}
	return note
}
