package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	acp "github.com/coder/acp-go-sdk"

	"specwatch/openspec/diag"
)

const (
	// mostAsked is how many of a run's requests are put to a person. Later ones are denied.
	mostAsked = 20
	// longestAction is as much as a person is asked to read. A request is never shown in part, so a longer one is denied.
	longestAction = 2000
)

// handle answers the one request that an agent may make of this client.
func (c *conversation) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	defer c.pending.Add(-weightOf(params))
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	var request struct {
		ToolCall json.RawMessage
		Options  []acp.PermissionOption
	}
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, acp.NewInvalidParams(err.Error())
	}
	call := c.transcript.callOf(request.ToolCall)
	verdict := allowed
	if !c.isAllowed(call) {
		verdict = c.askPerson(ctx, call.action())
	}
	_, isTimeUp := errors.AsType[timeLimitError](context.Cause(c.life))
	// "Always" would outlast the run, so it is never chosen to allow.
	kinds := []acp.PermissionOptionKind{acp.PermissionOptionKindRejectOnce, acp.PermissionOptionKindRejectAlways}
	switch {
	case isTimeUp:
		verdict = "denied, as the time is up"
	case c.life.Err() != nil || ctx.Err() != nil:
		kinds, verdict = nil, "cancelled"
	case verdict == allowed:
		kinds = []acp.PermissionOptionKind{acp.PermissionOptionKindAllowOnce}
	}
	outcome := outcomeOf(request.Options, kinds)
	if verdict == allowed && outcome.Selected == nil {
		verdict = "cancelled, as it cannot be allowed just once"
	}
	c.transcript.setDenied(verdict != allowed)
	c.transcript.note(verdict + ": " + diag.Shorten(call.action(), longestAction))
	return acp.RequestPermissionResponse{Outcome: outcome}, nil
}

// allowed is the log's word for the one verdict that lets the agent go ahead.
const allowed = "allowed"

// weightOf is about how much memory a request takes while it waits.
func weightOf(params json.RawMessage) int64 { return int64(len(params)) + 16<<10 }

// outcomeOf chooses an option of the first of the kinds that has one.
func outcomeOf(options []acp.PermissionOption, kinds []acp.PermissionOptionKind) acp.RequestPermissionOutcome {
	for _, kind := range kinds {
		if i := slices.IndexFunc(options, func(option acp.PermissionOption) bool { return option.Kind == kind }); i >= 0 {
			return acp.NewRequestPermissionOutcomeSelected(options[i].OptionId)
		}
	}
	return acp.NewRequestPermissionOutcomeCancelled()
}

// askPerson puts one request at a time, and gives the verdict as the log has it. ctx ends if the agent takes its request back, or dies.
func (c *conversation) askPerson(ctx context.Context, action string) string {
	c.asking.Lock()
	defer c.asking.Unlock()
	switch {
	case c.asked == mostAsked:
		return fmt.Sprintf("denied, as a run may ask only %d times", mostAsked)
	case len(action) > longestAction:
		return "denied, as it is too long to show"
	case c.life.Err() != nil || ctx.Err() != nil:
		return "cancelled"
	}
	c.asked++
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	c.transcript.note("waiting for a person: may it " + action + "?")
	if c.Ask(ctx, action) {
		return allowed
	}
	return "denied"
}
