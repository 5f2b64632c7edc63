package openspec

import (
	"errors"
	"path"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// Landing is the part of a transaction that writes a change's code into the user's folder.
type Landing struct {
	// Project is the root of the one whose code it is. It is set where several may share the journal.
	Project string `json:"project,omitempty"`
	// Onto and Merged are trees of the code's repository: the folder as it was, and as it is to be.
	Onto   string `json:"onto"`
	Merged string `json:"merged"`
	// Writes come in an order in which a file can take the place of a folder, and the other way round.
	Writes []CodeWrite `json:"writes"`
}

// CodeWrite is one file of a landing, by its path from the top of the work tree. nil stands for no file.
type CodeWrite struct {
	Path   string      `json:"path"`
	Before *disk.Entry `json:"before"`
	After  *disk.Entry `json:"after"`
}

func (tx Transaction) codeWrites() []CodeWrite {
	if tx.Landing == nil {
		return nil
	}
	return tx.Landing.Writes
}

// redoCode finishes an interrupted landing. A file that has been edited since is left as it is, and a problem names it.
func (j Journal) redoCode(tx Transaction) (problems diag.Problems, err error) {
	for _, w := range tx.codeWrites() {
		j.Checkout.Sweep(path.Dir(w.Path))
		err := j.Checkout.SwapEntry(w.Path, w.Before, w.After)
		if err != nil && !errors.Is(err, disk.ErrChanged) {
			return nil, err
		}
		if err != nil && j.Checkout.ExpectEntry(w.Path, w.After) != nil {
			const message = "this was edited after its landing was interrupted, so it may lack the change's edits"
			problems = append(problems, diag.Warning(diag.CannotLand, 0, message, "").In(w.Path))
		}
	}
	return problems, nil
}
