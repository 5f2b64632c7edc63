package query

import (
	"context"
	"time"

	"specwatch/daemon/change"
	"specwatch/gitstore/history"
	"specwatch/openspec"
)

// Step is one commit of the history.
type Step struct {
	Commit  history.Hash `json:"commit"`
	Time    time.Time    `json:"time"`
	Change  string       `json:"change,omitempty"`
	Phase   string       `json:"phase,omitempty"`
	Actor   string       `json:"actor"`
	Subject string       `json:"subject"`
	Body    string       `json:"body,omitempty"`
}

// Log gives the newest steps of one change, which may be archived or deleted, or with "" of all. most is 0 for no limit.
func (q *Queries) Log(ctx context.Context, text string, most int) ([]Step, error) {
	return ask(ctx, q.engine.Open, func(r *change.Reader) ([]Step, error) {
		name, noChange := r.Find(text)
		if noChange == nil || text == "" {
			return stepsOf(r, name, "", most)
		}
		// A change that has been dropped since an archive of its name is the newer of the two.
		steps, err := stepsOf(r, openspec.Name(text), "", most)
		if err != nil || len(steps) > 0 {
			return steps, err
		}
		if folder, isArchived := r.Tree.FindArchived(openspec.Name(text)); isArchived {
			return stepsOf(r, r.Tree.NameOf(folder), folder, most)
		}
		_, name = openspec.SplitDate(openspec.Name(text))
		steps, err = stepsOf(r, name, "", most)
		if err == nil && len(steps) == 0 {
			return steps, noChange
		}
		return steps, err
	})
}

func stepsOf(r *change.Reader, name, folder openspec.Name, most int) ([]Step, error) {
	commits, err := r.CommitsOf(name, folder, most)
	steps := []Step{}
	for _, commit := range commits {
		message := commit.Message
		steps = append(steps, Step{
			Commit:  commit.Hash,
			Time:    commit.At,
			Change:  message.Trailer(change.ChangeTrailer),
			Phase:   message.Trailer(change.PhaseTrailer),
			Actor:   message.Trailer(change.ActorTrailer),
			Subject: message.Subject,
			Body:    message.Body,
		})
	}
	return steps, err
}
