package openspec

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
)

const receiptVersion = 1

// Receipt is an archived change's .merge.json.
type Receipt struct {
	Version int `json:"version"`
	// Change is its name, which the folder's does not always tell: "oauth-2" may be the second "oauth" of a day.
	Change     Name          `json:"change,omitempty"`
	ArchivedAt time.Time     `json:"archivedAt,omitzero"`
	Specs      merge.Receipt `json:"specs,omitempty"`
	// Accepted are the requirements that a person has agreed to leave as the main spec has them.
	Accepted []merge.Subject `json:"accepted,omitempty"`
}

// Encode is the content of the file.
func (r Receipt) Encode() []byte {
	r.Version = receiptVersion
	return encodeJSON(r)
}

// encodeJSON writes a file that people may read in a diff.
func encodeJSON[T any](value T) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // strings and times always encode
	return out.Bytes()
}

// readReceipt is false for a folder with no receipt that this version can read.
func (t *Tree) readReceipt(folder Name) (Receipt, bool) {
	f, _ := t.Read(folder.Archived(ReceiptFile), disk.MaxAttachment)
	var r Receipt
	if f.Data == nil || json.Unmarshal([]byte(f.Text()), &r) != nil || r.Version != receiptVersion {
		return Receipt{}, false
	}
	return r, true
}

// ReportTime is the layout of the time in archive-report.md.
const ReportTime = "2006-01-02T15:04:05.000Z07:00"

// Receipt reads an archived change's receipt. One that was archived before there were
// receipts has its name and time only in its report. Other tools record neither.
func (t *Tree) Receipt(folder Name) Receipt {
	r, _ := t.readReceipt(folder)
	if r.Change != "" {
		return r
	}
	report, _ := t.Read(folder.Archived(ArchiveReportFile), disk.MaxParsed) // most have none
	above, rest, _ := strings.Cut(strings.ReplaceAll(report.Text(), "\r", ""), "\n\nArchived at ")
	stamp, _, _ := strings.Cut(rest, " ")
	name, titled := strings.CutPrefix(above[strings.LastIndexByte(above, '\n')+1:], "# Archive report: ")
	if at, err := time.Parse(ReportTime, stamp); err == nil && titled {
		r.Change, r.ArchivedAt = Name(name), at
	}
	return r
}

// HasReceipt reports whether specwatch has archived a folder, or a person has accepted it as it is.
func (t *Tree) HasReceipt(folder Name) bool {
	return t.Exists(folder.Archived(ReceiptFile)) || t.Receipt(folder).Change != ""
}

// UnreadableReceipts has an error for each of some archived changes whose receipt is there and cannot be read.
func (t *Tree) UnreadableReceipts(folders []Name) diag.Problems {
	return slices.Concat(Each(folders, func(folder Name) diag.Problems {
		if _, isReadable := t.readReceipt(folder); isReadable || !t.Exists(folder.Archived(ReceiptFile)) {
			return nil
		}
		return diag.Problems{badReceipt(folder.Archived(ReceiptFile))}
	})...)
}

func badReceipt(file string) diag.Problem {
	const message = "this record of a merge is damaged, or a newer specwatch wrote it"
	return diag.Error(diag.BadReceipt, 0, message, "Upgrade specwatch, or bring the file back with git.").In(file)
}

// Accepting is the write that adds to the requirements which an archived change's receipt lets go.
func (t *Tree) Accepting(folder Name, subjects []merge.Subject) (Write, error) {
	file := folder.Archived(ReceiptFile)
	f, err := t.Read(file, disk.MaxAttachment)
	receipt, readable := t.readReceipt(folder)
	if err == nil && f.Data != nil && !readable {
		err = badReceipt(file)
	}
	for _, subject := range subjects {
		if !slices.Contains(receipt.Accepted, subject) {
			receipt.Accepted = append(receipt.Accepted, subject)
		}
	}
	return Write{Path: file, Before: f.Data, After: receipt.Encode()}, err
}
