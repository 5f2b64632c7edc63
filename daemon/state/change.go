package state

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"specwatch/gitstore/clone"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/phases/approvals"
)

// ChangeState is what this clone remembers of a change, as it is stored.
type ChangeState struct {
	phases.Local
	// Seen is the change's files at the last look. It is nil before the first.
	Seen Fingerprint `json:"seen"`
	// GitActivity changes with anything that git has done since then, and ReflogPosition finds how HEAD has moved.
	GitActivity    string     `json:"stamp,omitempty"`
	ReflogPosition clone.Mark `json:"mark,omitempty"`
	// Shelved is the commit that has the generated files of a change which is on another branch.
	Shelved history.Hash `json:"shelved,omitempty"`
	// ApprovedAt is the commit of each phase's latest approval, and RevisedAt that of its latest revise.
	ApprovedAt map[phases.ID]history.Hash `json:"approved,omitempty"`
	RevisedAt  map[phases.ID]history.Hash `json:"revised,omitempty"`
	// Parked keeps a change from being live until it is edited. Outside git, every other change is live.
	Parked bool `json:"parked,omitempty"`
	// Announced has the phases whose gate or failure the hooks have been told of.
	Announced Announced `json:"told,omitempty"`
	// FromInbox is the inbox file that the change came from.
	FromInbox *InboxFile `json:"dropped,omitempty"`
	// Project is the root of the project that it belongs to, for a change in a shared store.
	Project string `json:"project,omitempty"`

	// asLoaded is the content of the file that this was read from.
	asLoaded []byte
}

// Announced has, for some phases, their state and the ID of their latest question.
type Announced map[phases.ID]string

// InboxFile is a file as it was when it was taken from the inbox.
type InboxFile struct {
	Path   string      `json:"path"`
	Digest spec.Digest `json:"digest"`
}

// ChangesDir is the folder of the local state that has a file for each change.
const ChangesDir = "changes"

// ChangeFile is where in the local state a change's own is kept.
func ChangeFile(name openspec.Name) string {
	return ChangesDir + "/" + FileName(string(name), string(name)) + ".json"
}

// IsChangeFile reports whether a file of the local state is a change's.
func IsChangeFile(file string) bool { return path.Dir(file) == ChangesDir && path.Ext(file) == ".json" }

// LoadChange reads a change's state from a project's state folder.
func LoadChange(d disk.Disk, name openspec.Name) (ChangeState, error) {
	file, readErr := d.Read(ChangeFile(name), disk.MaxAttachment)
	s, err := decode[ChangeState](ChangeFile(name), file.Data)
	s.asLoaded = file.Data
	return s, cmp.Or(readErr, unlessGarbled(err))
}

// ExpectUnchanged fails with disk.ErrChanged if someone has saved the change's state since this one was loaded.
func (s ChangeState) ExpectUnchanged(d disk.Disk, name openspec.Name) error {
	return d.Expect(ChangeFile(name), s.asLoaded)
}

// Save writes a change's state to a project's state folder.
func (s ChangeState) Save(d disk.Disk, name openspec.Name) error {
	return Save(d, ChangeFile(name), s)
}

// Fingerprint is a digest of each file that counts as work on a change. For approvals.md, it is of the ticks alone.
type Fingerprint map[string]spec.Digest

// FingerprintOf digests a change's files.
func FingerprintOf(change *openspec.Change) Fingerprint {
	fingerprint := make(Fingerprint, len(change.Files))
	for file, content := range change.Files {
		if !openspec.IsGenerated(file) {
			fingerprint[file] = spec.DigestOf(string(content.Data))
		}
	}
	var ticks []string
	for _, tick := range approvals.Parse(change.Files[openspec.ApprovalsFile].Text()).Ticks() {
		ticks = append(ticks, tick.String(), string(tick.Digest))
	}
	if ticks != nil {
		fingerprint[openspec.ApprovalsFile] = spec.DigestOf(ticks...)
	}
	return fingerprint
}

// Differences lists the files that have been added, edited or removed between two fingerprints.
func (f Fingerprint) Differences(other Fingerprint) []string {
	files := slices.AppendSeq(slices.Collect(maps.Keys(f)), maps.Keys(other))
	slices.Sort(files)
	return slices.DeleteFunc(slices.Compact(files), func(file string) bool { return f[file] == other[file] })
}
