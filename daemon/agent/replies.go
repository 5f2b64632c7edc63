package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"specwatch/daemon/state"
)

// Reply is what an agent's output says.
type Reply struct {
	Text   string  // its last message
	Error  string  // what the program itself reported
	Tokens int     // in and out, with the cached ones
	Cost   float64 // in US dollars
}

// ReadReply understands a run's output. A command's, or one that is not in the preset's format, is all text.
func ReadReply(p state.Program, exit Exit) Reply {
	var reply Reply
	if known, ok := presets[p.Name]; ok {
		reply = known.read(exit)
		// A run that was cut short may have printed events, and no message yet.
		if slices.ContainsFunc(objects[event](exit.Stdout), func(e event) bool { return e.Type != "" }) {
			return reply
		}
	}
	if reply == (Reply{}) {
		reply.Text = Printable(exit.Stdout)
	}
	return reply
}

type event struct{ Type string }

// objects decodes each JSON object that begins a line, passing over whatever else is printed.
func objects[T any](output []byte) []T {
	var found []T
	for len(output) > 0 {
		var value T
		if decoder := json.NewDecoder(bytes.NewReader(output)); output[0] == '{' && decoder.Decode(&value) == nil {
			found, output = append(found, value), output[decoder.InputOffset():]
		}
		_, output, _ = bytes.Cut(output, []byte("\n"))
	}
	return found
}

func readClaude(exit Exit) (reply Reply) {
	type message struct {
		Type, Subtype, Result string
		Errors                []string
		IsError               bool    `json:"is_error"`
		Cost                  float64 `json:"total_cost_usd"`
		// The plain "usage" leaves out what sub-agents have used.
		ModelUsage map[string]struct{ InputTokens, CacheCreationInputTokens, CacheReadInputTokens, OutputTokens int }
	}
	var messages []message
	// With --verbose, the result is the last in a list of all messages.
	if json.Unmarshal(exit.Stdout, &messages) != nil {
		messages = objects[message](exit.Stdout)
	}
	for _, m := range messages {
		if m.Type != "result" {
			continue
		}
		reply = Reply{Text: m.Result, Cost: m.Cost}
		for _, used := range m.ModelUsage {
			reply.Tokens += used.InputTokens + used.CacheCreationInputTokens + used.CacheReadInputTokens + used.OutputTokens
		}
		if m.IsError {
			reply.Text, reply.Error = "", cmp.Or(m.Result, strings.Join(m.Errors, "; "), m.Subtype)
		}
	}
	return reply
}

func readCodex(exit Exit) (reply Reply) {
	for _, e := range objects[struct {
		Type, Message string
		Item          struct{ Type, Text string }
		Error         struct{ Message string }
		// These include the cached and the reasoning tokens.
		Usage struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		}
	}](exit.Stdout) {
		if e.Type == "item.completed" && e.Item.Type == "agent_message" {
			reply.Text = e.Item.Text
		}
		reply.Tokens += e.Usage.Input + e.Usage.Output
		// An error counts if it is the last event. Codex reports each retry as one,
		// and with no network it retries until the time limit.
		switch e.Type {
		case "error":
			reply.Error = e.Message
		case "turn.failed":
			reply.Error = e.Error.Message
		default:
			reply.Error = ""
		}
	}
	return reply
}

func readGemini(exit Exit) (reply Reply) {
	type failure struct{ Error struct{ Message string } }
	for _, e := range objects[struct {
		failure
		Response string
		Stats    struct {
			Models map[string]struct{ Tokens struct{ Total int } }
		}
	}](exit.Stdout) {
		reply = Reply{Text: e.Response, Error: e.Error.Message}
		for _, model := range e.Stats.Models {
			reply.Tokens += model.Tokens.Total
		}
	}
	// A fatal error goes to stderr, after its stack trace.
	if exit.Failure != "" {
		for _, e := range objects[failure](exit.Stderr) {
			reply.Error = cmp.Or(e.Error.Message, reply.Error)
		}
	}
	// An API error's message is the whole body of the response.
	for _, body := range objects[failure]([]byte(reply.Error)) {
		reply.Error = cmp.Or(body.Error.Message, reply.Error)
	}
	return reply
}

func readOpenCode(exit Exit) (reply Reply) {
	// A refused permission ends the run at that step, with exit status 0 and no message.
	var refusal string
	for _, e := range objects[struct {
		Type  string
		Error struct {
			Name string
			Data struct{ Message string }
		}
		Part struct {
			Text, Tool string
			State      struct{ Error string }
			Cost       float64
			Tokens     struct {
				Input, Output, Reasoning int
				Cache                    struct{ Read, Write int }
			}
		}
	}](exit.Stdout) {
		switch part := e.Part; e.Type {
		case "step_start":
			refusal = ""
		case "text":
			reply.Text = part.Text
		case "tool_use":
			if part.State.Error != "" {
				refusal = part.Tool + ": " + part.State.Error
			}
		case "step_finish":
			used := part.Tokens
			reply.Tokens += used.Input + used.Cache.Read + used.Cache.Write + used.Output + used.Reasoning
			reply.Cost += part.Cost
		case "error":
			reply.Error = cmp.Or(e.Error.Data.Message, e.Error.Name)
		}
	}
	if exit.Failure == "" {
		reply.Error = cmp.Or(reply.Error, refusal)
	}
	return reply
}
