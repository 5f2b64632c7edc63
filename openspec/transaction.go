package openspec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"time"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
)

// Write is one file's part in a transaction. nil stands for no file.
type Write struct {
	Path   string       `json:"path"`
	Before []byte       `json:"before"`
	After  []byte       `json:"after"`
	Domain merge.Domain `json:"domain,omitempty"` // set for a main spec
}

// Transaction archives a change, or brings one back: some writes, the move of
// its folder, and a commit. One that only lands a change's code has no To, and moves nothing.
type Transaction struct {
	Version int     `json:"version"`
	Change  Name    `json:"change"`
	From    string  `json:"from"`
	To      string  `json:"to"`
	Writes  []Write `json:"writes"`
	Summary string  `json:"summary"` // the body of the commit
	// Landing is the change's code, if that goes into the user's folder.
	Landing *Landing `json:"landing,omitempty"`
}

// Folder is where the change is once the transaction is over.
func (tx Transaction) Folder() string { return cmp.Or(tx.To, tx.From) }

const (
	journalFile = "journal.json"
	// journalVersion is 2 since a transaction can have a landing.
	journalVersion = 2
)

// Journal runs transactions so that all of one happens or none of it.
type Journal struct {
	Tree  *Tree
	State disk.Disk
	// Checkout is the top of the user's work tree, for a transaction with a landing.
	Checkout disk.Disk
	// Commit records a finished transaction. It may be called again after a crash.
	Commit func(Transaction) error
}

// Pending reports whether a state folder holds an unfinished transaction.
func Pending(state disk.Disk) bool { return state.Exists(journalFile) }

// Run writes the journal, which is the point of no return for a crash, and
// then the rest. After an error, whatever it had written is taken back.
func (j Journal) Run(tx Transaction) error {
	tx.Version = journalVersion
	data, err := json.Marshal(tx)
	if err != nil {
		return err
	}
	if err = j.State.Write(journalFile, data); err == nil {
		if err = j.forward(tx); err == nil {
			return j.close(tx)
		}
	}
	if j.hasMoved(tx) {
		return fmt.Errorf("the next command will finish the move of %s: %w", tx.Change, err)
	}
	if undoErr := j.back(tx); undoErr != nil {
		return fmt.Errorf("the next command will finish the move of %s, which could not be taken back (%w): %w", tx.Change, undoErr, err)
	}
	return err
}

func (j Journal) hasMoved(tx Transaction) bool { return tx.To != "" && j.Tree.Exists(tx.To) }

func (j Journal) forward(tx Transaction) error {
	for _, w := range tx.codeWrites() {
		if err := j.Checkout.SwapEntry(w.Path, w.Before, w.After); err != nil {
			return err
		}
	}
	for _, w := range tx.Writes {
		if err := j.put(w.Path, w.Before, w.After); err != nil {
			return err
		}
		// A new spec's folders may be left from an attempt that failed to sync them.
		if w.Domain != "" && w.Before == nil {
			if err := j.Tree.SyncPath(path.Dir(path.Dir(w.Path))); err != nil {
				return err
			}
		}
	}
	return j.move(tx)
}

func (j Journal) back(tx Transaction) error {
	for _, w := range slices.Backward(tx.Writes) {
		w.Before, w.After = w.After, w.Before
		// A file that never got its write fails the comparison and stays.
		if err := j.put(w.Path, w.Before, w.After); err != nil && !errors.Is(err, disk.ErrChanged) {
			return err
		}
	}
	for _, w := range slices.Backward(tx.codeWrites()) {
		if err := j.Checkout.SwapEntry(w.Path, w.After, w.Before); err != nil && !errors.Is(err, disk.ErrChanged) {
			return err
		}
	}
	return j.State.Delete(journalFile)
}

func (j Journal) put(name string, old, data []byte) error {
	if err := j.Tree.Expect(name, old); err != nil {
		if data == nil {
			j.Tree.Prune(path.Dir(name))
		}
		return err
	}
	if data != nil {
		if err := j.Tree.MakeDir(path.Dir(name)); err != nil {
			return err
		}
	}
	err := j.Tree.Swap(name, old, data)
	if data == nil {
		j.Tree.Prune(path.Dir(name))
	}
	return err
}

func (j Journal) move(tx Transaction) error {
	if err := j.Tree.ReadFailure(); err != nil || tx.To == "" {
		return err
	}
	if err := j.Tree.MakeDir(path.Dir(tx.To)); err != nil {
		return err
	}
	return disk.Unwritable(tx.To, j.Tree.Move(tx.From, tx.To))
}

func (j Journal) close(tx Transaction) error {
	if err := j.Commit(tx); err != nil {
		return fmt.Errorf("%s has moved to %s, and the next command will record that: %w", tx.Change, cmp.Or(tx.To, "your folder"), err)
	}
	return j.State.Delete(journalFile)
}

// PendingTransaction reads the unfinished transaction of a state folder. It gives nil if there is none.
func PendingTransaction(state disk.Disk) (*Transaction, error) {
	f, err := state.Read(journalFile, 1<<31)
	if f.Data == nil {
		return nil, err
	}
	var tx Transaction
	if err := json.Unmarshal(f.Data, &tx); err != nil || tx.Version < 1 || tx.Version > journalVersion {
		return nil, diag.Error(diag.BadJournal, 0, "the journal of an interrupted archive is damaged, or from a newer specwatch",
			"Upgrade specwatch, or check the specs with specwatch audit and delete "+journalFile+" from "+state.Name()+".")
	}
	return &tx, nil
}

// Recover finishes an interrupted transaction. A spec that has been edited since gets
// the transaction's changes beside those edits; the problems name any that gave way.
func (j Journal) Recover(tx Transaction) (diag.Problems, error) {
	var problems diag.Problems
	// The move comes last, so once it has happened the writes have too.
	if !j.hasMoved(tx) && j.Tree.Exists(tx.From) {
		var err error
		problems, err = j.redoCode(tx)
		if err != nil {
			return nil, err
		}
		for _, w := range tx.Writes {
			j.Tree.Sweep(path.Dir(w.Path))
			lost, err := j.redo(w)
			if err != nil {
				return nil, err
			}
			problems = append(problems, lost...)
		}
		if err := j.move(tx); err != nil {
			return nil, err
		}
	}
	if err := j.sync(tx); err != nil {
		return nil, err
	}
	return problems, j.close(tx)
}

// sync makes durable what the interrupted run had done, before its journal goes.
func (j Journal) sync(tx Transaction) error {
	for _, w := range tx.codeWrites() {
		if err := j.Checkout.SyncPath(path.Dir(w.Path)); err != nil {
			return err
		}
	}
	dirs := []string{tx.Folder(), path.Dir(tx.From)}
	for _, w := range tx.Writes {
		dirs = append(dirs, path.Dir(w.Path))
	}
	for _, dir := range dirs {
		if err := j.Tree.SyncPath(dir); err != nil {
			return err
		}
	}
	return nil
}

func (j Journal) redo(w Write) (diag.Problems, error) {
	if w.Domain == "" {
		if err := j.put(w.Path, w.Before, w.After); !errors.Is(err, disk.ErrChanged) {
			return nil, err
		}
		return nil, nil
	}
	restated, problems := j.Tree.Transfer(w)
	if bytes.Equal(restated.Before, restated.After) {
		return problems, nil
	}
	return problems, j.put(w.Path, restated.Before, restated.After)
}

// Transfer restates a write to a main spec against what that spec holds now.
func (t *Tree) Transfer(w Write) (Write, diag.Problems) {
	now := t.ReadSpec(w.Domain)
	if bytes.Equal(now.Saved.Data, w.Before) && (now.Document == nil) == (w.Before == nil) {
		return w, nil
	}
	text, problems := merge.Transfer(now.Main, disk.Decode(w.Before), disk.Decode(w.After))
	return now.Becomes(text), problems
}

// Becomes is the write that gives a main spec new text; "" deletes it.
func (l Loaded) Becomes(text string) Write {
	w := Write{Path: l.File, Before: l.Saved.Data, Domain: l.Domain}
	if text != "" {
		w.After = disk.Encode(text, l.Saved.Data)
	}
	return w
}

// datePrefix is the length of "YYYY-MM-DD-".
const datePrefix = len(time.DateOnly) + 1

// SplitDate parts an archived folder's name into its date, if it has one, and the rest.
func SplitDate(folder Name) (date string, name Name) {
	if len(folder) > datePrefix && folder[datePrefix-1] == '-' {
		if _, err := time.Parse(time.DateOnly, string(folder[:datePrefix-1])); err == nil {
			return string(folder[:datePrefix-1]), folder[datePrefix:]
		}
	}
	return "", folder
}

// ArchiveFolder is a free folder for a change that is archived on that day.
func (t *Tree) ArchiveFolder(name Name, day time.Time) string {
	folder := ArchiveDir + "/" + string(name)
	if date, _ := SplitDate(name); date == "" {
		folder = ArchiveDir + "/" + day.Format(time.DateOnly) + "-" + string(name)
	}
	free := folder
	for n := 2; t.taken(free); n++ {
		free = fmt.Sprintf("%s-%d", folder, n)
	}
	return free
}

func (t *Tree) taken(name string) bool {
	_, err := t.Stat(name)
	return err == nil
}
