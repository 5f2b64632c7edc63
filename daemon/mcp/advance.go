package mcp

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"specwatch/daemon/change"
	"specwatch/daemon/runner"
)

const (
	// usualWait is how long a call waits by default. Many clients give up on one after a minute.
	usualWait        = 50 * time.Second
	pollInterval     = 150 * time.Millisecond
	progressInterval = time.Second

	commandsPending = "The build and test commands have not finished. Call this again.\n"
)

// background is the work that outlives the call which began it, such as tests that take longer than a client waits.
type background struct {
	sync.WaitGroup
	// life ends with the server.
	life context.Context
}

type advanced struct {
	result change.Result
	err    error
}

// advance takes a change as far as it can go, and waits for the build and test commands, whoever runs
// them. When the deadline passes or the client gives up, they run on, and a later call has their result.
func (c call) advance(ctx context.Context, name string, deadline time.Time) (change.Result, error) {
	stopReporting := c.reportProgress(ctx)
	defer stopReporting()
	for {
		select {
		case done := <-c.advanceInBackground(name):
			status := done.result.Status
			if done.err != nil || status == nil || !status.CommandsRunning || time.Now().After(deadline) {
				return done.result, done.err
			}
		case <-time.After(max(time.Until(deadline), time.Second)):
			return c.Engine.Look(ctx, name)
		case <-ctx.Done():
			return change.Result{}, ctx.Err()
		}
		time.Sleep(pollInterval)
	}
}

func (c call) advanceInBackground(name string) <-chan advanced {
	done := make(chan advanced, 1)
	c.runs.Go(func() {
		var result change.Result
		err := runner.Guard(func() (err error) {
			result, err = c.Advance(c.runs.life, name)
			return err
		})
		done <- advanced{result, err}
	})
	return done
}

// reportProgress tells a client that has asked for it how long the call has been waiting, until stop is called.
func (c call) reportProgress(ctx context.Context) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	token := c.request.Params.GetProgressToken()
	if token == nil {
		return stop
	}
	go func() {
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-ctx.Done():
				return
			case now := <-ticks:
				progress := &sdk.ProgressNotificationParams{
					ProgressToken: token,
					Progress:      now.Sub(c.began).Seconds(),
					Message:       "waiting for the build and test commands",
				}
				_ = c.request.Session.NotifyProgress(ctx, progress) // the client may have left
			}
		}
	}()
	return stop
}
