package openspec

import (
	"encoding/json"

	"specwatch/openspec/diag"
	"specwatch/openspec/merge"
)

const baseVersion = 1

type baseFile struct {
	Version      int        `json:"version"`
	Requirements merge.Base `json:"requirements"`
}

// EncodeBase is the content of a .base.json; nil where there is nothing to record.
func EncodeBase(base merge.Base) []byte {
	if len(base) == 0 {
		return nil
	}
	return encodeJSON(baseFile{baseVersion, base})
}

// DecodeBase reads a .base.json.
func DecodeBase(text string) (merge.Base, diag.Problems) {
	var file baseFile
	err := json.Unmarshal([]byte(text), &file)
	switch {
	case file.Version > baseVersion:
		return nil, diag.Problems{diag.Error(diag.NewerFormat, 0, "a newer specwatch wrote this file", "Upgrade specwatch.")}
	case err != nil || file.Version != baseVersion || !file.Requirements.Valid():
		return nil, diag.Problems{diag.Error(diag.BadBase, 0, "the record of what the deltas were written against is damaged",
			"Bring it back with specwatch restore or git, or delete it to merge against today's specs.")}
	}
	return file.Requirements, nil
}
