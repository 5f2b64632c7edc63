//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

type object = map[string]any

// toolCall is a model's use of one of a program's tools.
type toolCall struct {
	name  string
	input object
	id    string
}

// Each answer claims this usage. Some of the input is cached and some of the output
// is thought, because the APIs differ in whether their totals include those.
const (
	freshTokens, cachedTokens = 1000, 200
	saidTokens, thoughtTokens = 30, 4
	answerTokens              = freshTokens + cachedTokens + saidTokens + thoughtTokens
)

const (
	standInSummary = "The stand-in explored it."
	standInResult  = "status: success\nexecutive_summary: " + standInSummary + "\nrisks: none\nskill_resolution: injected\n"
	standInRefusal = "The stand-in does not know this key."
	goodKey        = "stand-in-key"
	callID         = "call_standin"
)

// standIn is a model that makes some tool calls, one at a time, and then gives the result lines.
// It speaks Anthropic's Messages API, OpenAI's Responses API and the Gemini API.
type standIn struct {
	// cue is text that the prompt must have, which shows that the program has read its stdin.
	cue   string
	calls []toolCall
}

func (s standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var answer func(*toolCall) []object
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		answer = messagesEvents
	case strings.HasSuffix(path, "/responses"):
		answer = responsesEvents
	case strings.HasSuffix(path, ":streamGenerateContent"):
		answer = geminiEvents
	default:
		http.NotFound(w, r)
		return
	}
	if !strings.Contains(fmt.Sprint(r.Header), goodKey) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("X-Should-Retry", "false")
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = io.WriteString(w, encoded(object{"type": "error", "error": object{"type": "authentication_error", "message": standInRefusal}}))
		return
	}
	request, _ := io.ReadAll(r.Body) // a program that has hung up needs no answer
	has := func(text string) bool { return bytes.Contains(request, []byte(text)) }
	var call *toolCall
	for i, next := range slices.Backward(s.calls) {
		next.id = fmt.Sprint(callID, i)
		// A request without the tools is one on the side, such as for the session's title.
		if has(s.cue) && has(`"name":"`+s.calls[0].name+`"`) && !has(next.id) {
			call = &next
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range answer(call) {
		if name, named := event["type"]; named {
			_, _ = fmt.Fprintf(w, "event: %s\n", name)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", encoded(event))
	}
}

func encoded(value object) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func messagesEvents(call *toolCall) []object {
	id, block, delta, stop := "msg_result", object{"type": "text", "text": ""}, object{"type": "text_delta", "text": standInResult}, "end_turn"
	if call != nil {
		id, stop = "msg_"+call.id, "tool_use"
		block = object{"type": "tool_use", "id": call.id, "name": call.name, "input": object{}}
		delta = object{"type": "input_json_delta", "partial_json": encoded(call.input)}
	}
	usage := object{"input_tokens": freshTokens, "cache_read_input_tokens": cachedTokens, "output_tokens": saidTokens + thoughtTokens}
	return []object{
		{"type": "message_start", "message": object{"id": id, "type": "message", "role": "assistant", "model": "claude-sonnet-4-6", "content": []object{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func responsesEvents(call *toolCall) []object {
	item := object{"type": "message", "id": "msg_result", "role": "assistant", "content": []object{{"type": "output_text", "text": standInResult}}}
	if call != nil {
		item = object{"type": "function_call", "call_id": call.id, "name": call.name, "arguments": encoded(call.input)}
	}
	return []object{
		{"type": "response.created", "response": object{"id": "resp"}},
		{"type": "response.output_item.done", "item": item},
		{"type": "response.completed", "response": object{"id": "resp", "usage": object{
			"input_tokens": freshTokens + cachedTokens, "input_tokens_details": object{"cached_tokens": cachedTokens},
			"output_tokens": saidTokens + thoughtTokens, "output_tokens_details": object{"reasoning_tokens": thoughtTokens},
			"total_tokens": answerTokens,
		}}},
	}
}

func geminiEvents(call *toolCall) []object {
	part := object{"text": standInResult}
	if call != nil {
		part = object{"functionCall": object{"id": call.id, "name": call.name, "args": call.input}}
	}
	return []object{{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": freshTokens + cachedTokens, "cachedContentTokenCount": cachedTokens,
			"candidatesTokenCount": saidTokens, "thoughtsTokenCount": thoughtTokens, "totalTokenCount": answerTokens,
		},
	}}
}
