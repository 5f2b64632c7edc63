package query

import (
	"context"
	"slices"
	"time"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/merge"
	"specwatch/openspec/spec"
)

// TaskStatus is OpenSpec's word for how far a change's tasks have got.
type TaskStatus string

const (
	NoTasks    TaskStatus = "no-tasks"
	InProgress TaskStatus = "in-progress"
	Complete   TaskStatus = "complete"
)

// Entry is a change in a list, with the fields that OpenSpec gives it.
type Entry struct {
	Name           openspec.Name `json:"name"`
	CompletedTasks int           `json:"completedTasks"`
	TotalTasks     int           `json:"totalTasks"`
	LastModified   time.Time     `json:"lastModified"`
	Status         TaskStatus    `json:"status"`
}

// List gives the changes, the most recently saved first.
func (q *Queries) List(ctx context.Context) ([]Entry, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]Entry, error) {
		if r.Lost != nil {
			return nil, r.Lost
		}
		names, err := r.Tree.Changes()
		entries := openspec.Each(names, func(name openspec.Name) Entry { return entryOf(r, name) })
		slices.SortStableFunc(entries, func(a, b Entry) int { return b.LastModified.Compare(a.LastModified) })
		return entries, err
	})
}

// entryOf reads only the task list, and leaves it to status to report what is faulty.
func entryOf(r *change.Reader, name openspec.Name) Entry {
	glance := r.Tree.Glance(name)
	schema, _ := r.SchemaOf(name, glance.Metadata)
	list, _ := r.Tree.Read(name.Path(schema.TaskList()), disk.MaxParsed)
	tasks, _ := spec.ParseTasks(list.Text())
	entry := Entry{
		Name:           name,
		CompletedTasks: tasks.Done(),
		TotalTasks:     len(tasks),
		LastModified:   glance.Modified.UTC().Truncate(time.Millisecond),
		Status:         InProgress,
	}
	if entry.TotalTasks == 0 {
		entry.Status = NoTasks
	} else if entry.CompletedTasks == entry.TotalTasks {
		entry.Status = Complete
	}
	return entry
}

// SpecEntry is a main spec in a list.
type SpecEntry struct {
	ID               merge.Domain `json:"id"`
	RequirementCount int          `json:"requirementCount"`
}

// ListSpecs gives the main specs.
func (q *Queries) ListSpecs(ctx context.Context) ([]SpecEntry, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]SpecEntry, error) {
		if r.Lost != nil {
			return nil, r.Lost
		}
		return openspec.Each(r.Specs.Domains(), func(domain merge.Domain) SpecEntry {
			entry := SpecEntry{ID: domain}
			if document := r.Tree.ReadSpec(domain).Document; document != nil {
				entry.RequirementCount = len(document.Requirements)
			}
			return entry
		}), nil
	})
}

// Domains lists the main specs without reading them.
func (q *Queries) Domains(ctx context.Context) ([]merge.Domain, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]merge.Domain, error) { return r.Specs.Domains(), nil })
}
