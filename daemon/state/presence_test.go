package state_test

import (
	"testing"
	"time"

	"specwatch/daemon/state"
	"specwatch/phases"
)

func atMinute(minute int) time.Time { return time.Date(2026, 1, 1, 12, minute, 0, 0, time.UTC) }

func TestAnOpenPresenceCountsOnlyWhileItsRunLives(t *testing.T) {
	paths := lockOnce(t, newProject(t))
	presence := phases.Presence{Run: "1", Change: "x", Phase: phases.Apply, From: atMinute(1)}
	must(t, paths.SavePresence(t.Context(), presence))
	equal(t, "with no run", len(paths.Presences()), 0)

	take(t, paths.RunLock("x", phases.Apply))
	presence.Run = "2"
	must(t, paths.SavePresence(t.Context(), presence))
	equal(t, "in the next run", paths.Presences(), phases.Presences{presence})

	presence.To = atMinute(2)
	must(t, paths.SavePresence(t.Context(), presence))
	equal(t, "once it has ended", paths.Presences(), phases.Presences{presence})
}

func TestTheOldestPresencesAreForgotten(t *testing.T) {
	paths := lockOnce(t, newProject(t))
	var many phases.Presences
	for minute := range 200 {
		many = append(many, phases.Presence{Change: "x", From: atMinute(minute), To: atMinute(minute + 1)})
	}
	must(t, state.Save(paths.StateDisk(), "presences.json", many[:199]))
	must(t, paths.SavePresence(t.Context(), many[199]))
	equal(t, "the presences", paths.Presences(), many[99:])
}

func TestWhichMomentsPresencesCover(t *testing.T) {
	presences := phases.Presences{{Change: "ended", From: atMinute(10), To: atMinute(20)}, {Change: "open", From: atMinute(30)}}
	for minute, want := range map[int]bool{5: false, 10: false, 15: true, 20: true, 25: false, 35: true} {
		equal(t, atMinute(minute).Format(time.TimeOnly), presences.Cover(atMinute(minute)), want)
	}
	equal(t, "since before its end", presences.HasWorkedSince("ended", atMinute(15)), true)
	equal(t, "since its end", presences.HasWorkedSince("ended", atMinute(20)), false)
	equal(t, "one still at work", presences.HasWorkedSince("open", atMinute(50)), true)
	equal(t, "another change", presences.HasWorkedSince("other", atMinute(0)), false)
}
