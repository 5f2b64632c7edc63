package state

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

const formatVersion = 1

// versioned wraps each file of state, so that it carries a version.
type versioned[T any] struct {
	Version int `json:"version"`
	Data    T   `json:"data"`
}

// Load reads a file of state. A missing or garbled one gives the zero
// value, which is always the cautious one: not live, not trusted.
func Load[T any](d disk.Disk, name string) (T, error) {
	value, err := LoadStrictly[T](d, name)
	return value, unlessGarbled(err)
}

func unlessGarbled(err error) error {
	if problem, _ := errors.AsType[diag.Problem](err); problem.Code == diag.GarbledState {
		return nil
	}
	return err
}

// LoadStrictly is for state that cannot be worked out again, so a garbled file is an error.
func LoadStrictly[T any](d disk.Disk, name string) (T, error) {
	file, readErr := d.Read(name, disk.MaxAttachment)
	value, err := decode[T](name, file.Data)
	return value, cmp.Or(readErr, err)
}

func decode[T any](name string, data []byte) (T, error) {
	var zero T
	if data == nil {
		return zero, nil
	}
	var stored versioned[T]
	err := json.Unmarshal(data, &stored)
	if stored.Version > formatVersion {
		return zero, diag.Error(diag.NewerFormat, 0, "a newer specwatch wrote the local state "+name, "Upgrade specwatch.")
	}
	if err != nil {
		const fix = "Mend it or delete it, in specwatch's state folder."
		return zero, diag.Error(diag.GarbledState, 0, "the local state "+name+" is damaged", fix)
	}
	return stored.Data, nil
}

// Save writes a file of state, unless it holds that already.
func Save[T any](d disk.Disk, name string, value T) error {
	data, err := json.MarshalIndent(versioned[T]{formatVersion, value}, "", "  ")
	if err != nil {
		return err
	}
	if old, _ := d.Read(name, disk.MaxAttachment); bytes.Equal(old.Data, data) {
		return nil
	}
	return d.Write(name, data)
}
