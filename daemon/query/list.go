package query

import (
	"context"
	"slices"
	"time"

	"specwatch/daemon/change"
	"specwatch/openspec"
	"specwatch/openspec/diag"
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
	// Nested are the changes that lie in its subfolders, where they do not count, and Problems say so.
	Nested   []string      `json:"nested,omitempty"`
	Problems diag.Problems `json:"-"`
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
	tasks := tasksOf(r, name, glance)
	entry := Entry{
		Name:           name,
		CompletedTasks: tasks.Done(),
		TotalTasks:     len(tasks),
		LastModified:   glance.Modified.UTC().Truncate(time.Millisecond),
		Status:         InProgress,
	}
	for _, folder := range glance.Nested {
		entry.Nested = append(entry.Nested, string(name)+"/"+folder)
		entry.Problems = append(entry.Problems, name.NestedProblem(folder))
	}
	if entry.TotalTasks == 0 {
		entry.Status = NoTasks
	} else if entry.CompletedTasks == entry.TotalTasks {
		entry.Status = Complete
	}
	return entry
}

func tasksOf(r *change.Reader, name openspec.Name, glance openspec.Glance) (tasks spec.Tasks) {
	schema, _ := r.SchemaOf(name, glance.Metadata)
	for _, file := range glance.Files {
		if schema.Tracks(file) {
			list, _ := r.Tree.Read(name.Path(file), disk.MaxParsed)
			found, _ := spec.ParseTasks(list.Text())
			tasks = append(tasks, found.In(file)...)
		}
	}
	return tasks
}

// SpecEntry is a main spec in a list.
type SpecEntry struct {
	ID               merge.Domain `json:"id"`
	RequirementCount int          `json:"requirementCount"`
}

// SpecList is the main specs, and what looks like one but is not.
type SpecList struct {
	Specs    []SpecEntry   `json:"specs"`
	Warnings diag.Problems `json:"warnings,omitempty"`
}

// ListSpecs gives the main specs.
func (q *Queries) ListSpecs(ctx context.Context) (SpecList, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) (SpecList, error) {
		if r.Lost != nil {
			return SpecList{}, r.Lost
		}
		entries := openspec.Each(r.Specs.Domains(), func(domain merge.Domain) SpecEntry {
			entry := SpecEntry{ID: domain}
			if document := r.Tree.ReadSpec(domain).Document; document != nil {
				entry.RequirementCount = len(document.Requirements)
			}
			return entry
		})
		return SpecList{entries, r.Specs.Problems()}, nil
	})
}

// Domains lists the main specs without reading them.
func (q *Queries) Domains(ctx context.Context) ([]merge.Domain, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]merge.Domain, error) { return r.Specs.Domains(), nil })
}
