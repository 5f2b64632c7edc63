package state

import (
	"context"
	"slices"

	"specwatch/phases"
)

const presencesFile = "presences.json"

// Presences reads when agents have worked in the user's folder. An agent whose owner has died has died with it, at a time that is not known, and is left out.
func (p Paths) Presences() phases.Presences {
	all, _ := Load[phases.Presences](p.StateDisk(), presencesFile) // a failed read stops the step's writes anyway
	return slices.DeleteFunc(all, func(presence phases.Presence) bool {
		return presence.To.IsZero() && !p.RunLock(presence.Change, presence.Phase).IsHeld()
	})
}

// SavePresence notes that an agent has begun, or has ended. It replaces any that a dead run of the same phase has left open.
func (p Paths) SavePresence(ctx context.Context, presence phases.Presence) error {
	const most = 100
	held, err := p.lock("presences.lock").Take(ctx)
	if err != nil {
		return err
	}
	defer held.Release()
	others := slices.DeleteFunc(p.Presences(), func(other phases.Presence) bool {
		return other.To.IsZero() && other.Change == presence.Change && other.Phase == presence.Phase
	})
	return Save(p.StateDisk(), presencesFile, append(others[max(0, len(others)-most):], presence))
}
