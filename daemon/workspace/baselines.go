package workspace

import (
	"slices"

	"specwatch/daemon/state"
	"specwatch/phases"
)

// Baseline is what the commands did on a tree, kept so that the next change to start from that tree need not run them.
type Baseline struct {
	phases.Baseline
	Outputs []string `json:"outputs,omitempty"`
}

const baselinesFile = "baselines.json"

func (k *Keeper) baselines() []Baseline {
	baselines, _ := state.Load[[]Baseline](k.records, baselinesFile) // then the commands run again
	return baselines
}

// KnownBaseline finds the one that has the commands and the tree of a run that is about to be made.
func (k *Keeper) KnownBaseline(run phases.Checks) (Baseline, bool) {
	baselines := k.baselines()
	i := slices.IndexFunc(baselines, func(b Baseline) bool { return b.Subject == run.Subject && b.Tree == run.Tree })
	if i < 0 {
		return Baseline{}, false
	}
	return baselines[i], true
}

// SaveBaseline keeps one, beside the last few.
func (k *Keeper) SaveBaseline(baseline Baseline) error {
	const others = 3
	baselines := k.baselines()
	return state.Save(k.records, baselinesFile, append(baselines[max(0, len(baselines)-others):], baseline))
}
