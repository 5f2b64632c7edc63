package agent

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	acp "github.com/coder/acp-go-sdk"
)

// mostOpenCalls is how many tool calls are remembered while they are under way.
const mostOpenCalls = 200

// transcript turns an agent's updates into a log for people, as they come. It keeps the end of what the agent says, and its usage.
type transcript struct {
	io.Writer
	output *output

	mutex sync.Mutex
	// stray is what it has printed that is no message.
	said, stray tail
	calls       map[string]toolCall
	reply       Reply
	// isDenied is set from a denial until the agent says something.
	isDenied bool
}

func newTranscript(log io.Writer) *transcript {
	out := newOutput(log, func() {}) // the process has the limit on a flood
	return &transcript{Writer: out.stream(&out.stdout, nil), output: out, calls: map[string]toolCall{}}
}

// note writes a line of our own into the log.
func (t *transcript) note(text string) { _, _ = fmt.Fprintf(t, "\n[%s]\n", text) }

// update passes over a kind that it does not know, and a field of the wrong type.
func (t *transcript) update(params json.RawMessage) {
	var notification struct{ Update json.RawMessage }
	_ = json.Unmarshal(params, &notification)
	data := notification.Update
	var update struct {
		Kind    string `json:"sessionUpdate"`
		Content struct{ Text string }
		Entries []struct{ Content, Status string }
		Cost    acp.Cost
	}
	_ = json.Unmarshal(data, &update)
	t.mutex.Lock()
	defer t.mutex.Unlock()
	switch update.Kind {
	case "agent_message_chunk":
		t.said.add([]byte(update.Content.Text))
		t.isDenied = false
		_, _ = io.WriteString(t, update.Content.Text)
	case "agent_thought_chunk":
		_, _ = io.WriteString(t, update.Content.Text)
	case "tool_call", "tool_call_update":
		t.said.add([]byte("\n\n"))
		t.updateCall(data)
	case "plan":
		for _, entry := range update.Entries {
			_, _ = fmt.Fprintf(t, "\n[plan, %s: %s]", entry.Status, entry.Content)
		}
		_, _ = io.WriteString(t, "\n")
	case "usage_update":
		if update.Cost.Currency == "USD" && 0 <= update.Cost.Amount && update.Cost.Amount < 1e9 {
			t.reply.Cost = update.Cost.Amount // it is the session's so far
		}
	}
}

func (t *transcript) updateCall(data json.RawMessage) {
	earlier, call := t.merge(data)
	if call.Status != earlier.Status || call.Title != earlier.Title {
		t.note(fmt.Sprintf("%s, %s: %s", call.Kind, call.Status, call.Title))
	}
	delete(t.calls, call.ID)
	isOver := call.Status == acp.ToolCallStatusCompleted || call.Status == acp.ToolCallStatusFailed
	if isOver {
		_, _ = io.WriteString(t, call.output())
	} else if len(t.calls) < mostOpenCalls && len(data) < mostKept/4 {
		t.calls[call.ID] = call
	}
}

// merge lays an update over what is known of its tool call.
func (t *transcript) merge(data json.RawMessage) (earlier, now toolCall) {
	_ = json.Unmarshal(data, &now)
	earlier = t.calls[now.ID]
	return earlier, now.over(earlier)
}

// callOf is the tool call that a request for permission is about.
func (t *transcript) callOf(data json.RawMessage) toolCall {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	_, call := t.merge(data)
	return call
}

// countTokens takes the protocol's own count, or else the one that Gemini CLI gives.
func (t *transcript) countTokens(response acp.PromptResponse) {
	var quota struct {
		Count struct {
			Input  int `json:"input_tokens"`
			Output int `json:"output_tokens"`
		} `json:"token_count"`
	}
	_ = response.Meta.Get("quota", &quota) // most agents have none
	tokens := quota.Count.Input + quota.Count.Output
	if response.Usage != nil {
		tokens = int(response.Usage.TotalTokens)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.reply.Tokens += max(0, tokens)
}

func (t *transcript) setDenied(isDenied bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.isDenied = isDenied
}

func (t *transcript) endsInDenial() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.isDenied
}

func (t *transcript) addStray(line string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.stray.add([]byte(line + "\n"))
	_, _ = io.WriteString(t, line+"\n")
}

func (t *transcript) result() (reply Reply, stray []byte) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.reply.Text = string(t.said.bytes())
	return t.reply, slices.Clone(t.stray.bytes())
}
