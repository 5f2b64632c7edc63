package phases

import (
	"slices"
	"time"

	"specwatch/openspec"
)

// Presence is a time in which an agent was working in the user's own folder, and so could have written any file there.
type Presence struct {
	Run    RunID         `json:"run"`
	Change openspec.Name `json:"change"`
	Phase  ID            `json:"phase"`
	From   time.Time     `json:"from"`
	// To is zero while the agent works.
	To time.Time `json:"to,omitzero"`
}

// Presences are the latest of a project.
type Presences []Presence

// Cover reports whether any agent was at work at a moment.
func (ps Presences) Cover(moment time.Time) bool {
	return slices.ContainsFunc(ps, func(p Presence) bool { return moment.After(p.From) && (p.To.IsZero() || !moment.After(p.To)) })
}

// HasWorkedSince reports whether a change's agent has been at work since a moment.
func (ps Presences) HasWorkedSince(name openspec.Name, moment time.Time) bool {
	return slices.ContainsFunc(ps, func(p Presence) bool { return p.Change == name && (p.To.IsZero() || p.To.After(moment)) })
}
