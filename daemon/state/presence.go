package state

import (
	"context"
	"slices"
	"time"

	"specwatch/openspec"
	"specwatch/phases"
)

// Presence is a time in which an agent was working in the user's own folder, and so could have written any file there.
type Presence struct {
	Run    phases.RunID  `json:"run"`
	Change openspec.Name `json:"change"`
	Phase  phases.ID     `json:"phase"`
	From   time.Time     `json:"from"`
	// To is zero while the agent works.
	To time.Time `json:"to,omitzero"`
}

// Presences are the latest of a project.
type Presences []Presence

const presencesFile = "presences.json"

// Presences reads them. An agent whose owner has died has died with it, at a time that is not known, and is left out.
func (p Paths) Presences() Presences {
	all, _ := Load[Presences](p.StateDisk(), presencesFile) // a failed read stops the step's writes anyway
	return slices.DeleteFunc(all, func(presence Presence) bool {
		return presence.To.IsZero() && !p.RunLock(presence.Change, presence.Phase).IsHeld()
	})
}

// SavePresence notes that an agent has begun, or has ended. It replaces any that a dead run of the same phase has left open.
func (p Paths) SavePresence(ctx context.Context, presence Presence) error {
	const most = 100
	held, err := p.lock("presences.lock").Take(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	others := slices.DeleteFunc(p.Presences(), func(other Presence) bool {
		return other.To.IsZero() && other.Change == presence.Change && other.Phase == presence.Phase
	})
	return Save(p.StateDisk(), presencesFile, append(others[max(0, len(others)-most):], presence))
}

// Cover reports whether any agent was at work at a moment.
func (ps Presences) Cover(moment time.Time) bool {
	return slices.ContainsFunc(ps, func(p Presence) bool { return moment.After(p.From) && (p.To.IsZero() || !moment.After(p.To)) })
}

// HasWorkedSince reports whether a change's agent has been at work since a moment.
func (ps Presences) HasWorkedSince(name openspec.Name, moment time.Time) bool {
	return slices.ContainsFunc(ps, func(p Presence) bool { return p.Change == name && (p.To.IsZero() || p.To.After(moment)) })
}
