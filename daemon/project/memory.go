package project

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"

	"specwatch/gitstore/clone"
	"specwatch/gitstore/history"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
)

const stateVersion = 1

// memory is a change's local state, as it is stored.
type memory struct {
	phases.Local
	// Seen holds a digest of each file at the last look; for approvals.md, of its ticks.
	Seen map[string]phases.Digest `json:"seen"`
	// Stamp and Mark are where git stood then.
	Stamp string     `json:"stamp,omitempty"`
	Mark  clone.Mark `json:"mark,omitempty"`
	// Shelved is the commit that has the generated files of a change which is on another branch.
	Shelved history.Hash `json:"shelved,omitempty"`
	// Approved is the commit at each phase's latest approval.
	Approved map[phases.ID]history.Hash `json:"approved,omitempty"`
	// Parked is set for a change that was not live when it was carried out of git.
	Parked bool `json:"parked,omitempty"`
	// Told has the phases whose gate or failure has been announced.
	Told map[phases.ID]phases.State `json:"told,omitempty"`
	// Dropped is the inbox file that the change came from.
	Dropped *dropped `json:"dropped,omitempty"`
}

const memoryDir = "changes"

// MemoryFile is where in the local state a change's memory is kept.
func MemoryFile(name openspec.Name) string {
	return memoryDir + "/" + fileName(string(name), string(name)) + ".json"
}

// IsMemoryDir reports whether a folder of the local state holds the changes' memories.
func IsMemoryDir(dir string) bool { return dir == memoryDir }

// IsMemoryFile reports whether a file of the local state is a change's memory.
func IsMemoryFile(file string) bool { return IsMemoryDir(path.Dir(file)) && path.Ext(file) == ".json" }

// stored wraps each file of state, so that it carries a version.
type stored[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// recall reads a file of state. A missing or garbled one gives the zero
// value, which is always the cautious one: not live, not trusted.
func recall[T any](d disk.Disk, name string) (T, error) {
	value, err := recallStrictly[T](d, name)
	if p, _ := errors.AsType[diag.Problem](err); p.Code == diag.GarbledState {
		return value, nil
	}
	return value, err
}

// recallStrictly is for state that cannot be worked out again.
func recallStrictly[T any](d disk.Disk, name string) (value T, err error) {
	f, err := d.Read(name, disk.MaxAttachment)
	var file stored[T]
	switch parseErr := json.Unmarshal(f.Data, &file); {
	case f.Data == nil:
		return value, err
	case file.Version > stateVersion:
		return value, diag.Error(diag.NewerFormat, 0, "a newer specwatch wrote the local state "+name, "Upgrade specwatch.")
	case parseErr != nil:
		return value, diag.Error(diag.GarbledState, 0, "the local state "+name+" is damaged", "Mend it or delete it, in specwatch's state folder.")
	}
	return file.Data, nil
}

// remember writes a file of state, unless it holds that already.
func remember[T any](d disk.Disk, name string, value T) error {
	data, err := json.MarshalIndent(stored[T]{stateVersion, value}, "", "  ")
	if err != nil {
		return err
	}
	if f, _ := d.Read(name, disk.MaxAttachment); bytes.Equal(f.Data, data) {
		return nil
	}
	return d.Write(name, data)
}
