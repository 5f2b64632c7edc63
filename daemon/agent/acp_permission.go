package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	acp "github.com/coder/acp-go-sdk"

	"specwatch/openspec"
	"specwatch/openspec/diag"
)

const (
	// mostAsked is how many of a run's requests are put to a person. Later ones are denied.
	mostAsked = 20
	// longestAction is as much as a person is asked to read. A request is never shown in part, so a longer one is denied.
	longestAction = 2000
)

// toolCall is what an agent has said of one thing that it does.
type toolCall struct {
	ID        string `json:"toolCallId"`
	Title     string
	Kind      acp.ToolKind
	Status    acp.ToolCallStatus
	Locations []struct{ Path string }
	Content   []struct {
		Path    string
		Content struct{ Text string }
	}
	// RawInput is in the agent's own terms.
	RawInput map[string]json.RawMessage
}

func (call toolCall) over(earlier toolCall) toolCall {
	call.Title, call.Kind = cmp.Or(call.Title, earlier.Title), cmp.Or(call.Kind, earlier.Kind, acp.ToolKindOther)
	call.Status = cmp.Or(call.Status, earlier.Status, acp.ToolCallStatusPending)
	if call.Locations == nil {
		call.Locations = earlier.Locations
	}
	if call.Content == nil {
		call.Content = earlier.Content
	}
	if len(call.RawInput) == 0 {
		call.RawInput = earlier.RawInput
	}
	return call
}

// output is the end of what a command has printed, or of why any call has failed.
func (call toolCall) output() (text string) {
	if call.Kind != acp.ToolKindExecute && call.Status != acp.ToolCallStatusFailed {
		return ""
	}
	for _, part := range call.Content {
		text += part.Content.Text + "\n"
	}
	return string(Last([]byte(text), 4<<10))
}

// paths are all the files and folders that the call names.
func (call toolCall) paths() (paths []string) {
	for _, location := range call.Locations {
		paths = append(paths, location.Path)
	}
	for _, part := range call.Content {
		paths = append(paths, part.Path)
	}
	for key, value := range call.RawInput {
		var path string
		namesPlace := slices.ContainsFunc([]string{"path", "dir", "cwd", "destination"}, func(word string) bool { return strings.Contains(strings.ToLower(key), word) })
		if namesPlace && json.Unmarshal(value, &path) == nil {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// command is the command line of a call that runs one. Gemini CLI gives it only as the title.
func (call toolCall) command() string {
	var line string
	var words []string
	given := call.RawInput["command"]
	switch {
	case given == nil:
		return call.Title
	case json.Unmarshal(given, &line) == nil:
		return line
	case json.Unmarshal(given, &words) == nil && len(words) == 3 && isShell(words[0]) && (words[1] == "-c" || words[1] == "-lc"):
		return words[2]
	}
	return string(given)
}

func isShell(program string) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(program, "/usr"), "/bin/")
	return name == "sh" || name == "bash" || name == "zsh"
}

// action completes "May it …?". The quoting shows any character that a screen would hide.
func (call toolCall) action() string {
	var paths []string
	for _, path := range call.paths() {
		paths = append(paths, strconv.Quote(path))
	}
	where := strings.Join(paths, ", ")
	title := strconv.Quote(diag.Shorten(call.Title, 300))
	switch {
	case call.Kind == acp.ToolKindExecute && where != "":
		return "run " + strconv.Quote(call.command()) + " in " + where
	case call.Kind == acp.ToolKindExecute:
		return "run " + strconv.Quote(call.command())
	case where != "" && (call.reads() || call.writes()):
		return fmt.Sprintf("%s %s, for %s", call.Kind, where, title)
	case len(call.RawInput) > 0:
		input, _ := json.Marshal(call.RawInput) // it has just been decoded
		return "do " + title + ", with " + strconv.Quote(string(input))
	}
	return "do " + title
}

func (call toolCall) reads() bool {
	return call.Kind == acp.ToolKindRead || call.Kind == acp.ToolKindSearch || call.Kind == acp.ToolKindThink
}

func (call toolCall) writes() bool {
	return call.Kind == acp.ToolKindEdit || call.Kind == acp.ToolKindDelete || call.Kind == acp.ToolKindMove
}

// isAllowed reports whether a call needs no person: it stays in the job's folders, and reads, edits or has a permit.
func (j Job) isAllowed(call toolCall) bool {
	paths := call.paths()
	if slices.ContainsFunc(paths, func(path string) bool { return !j.owns(path, call.writes()) }) {
		return false
	}
	return call.reads() || call.writes() && len(paths) > 0 || call.Kind == acp.ToolKindExecute && j.Permits.Cover(call.command())
}

// owns reports whether a path leads into the job's folders. For writing, git's own files and a person's boxes are not among them.
func (j Job) owns(path string, isWritten bool) bool {
	if strings.HasPrefix(path, "~") || slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..") {
		return false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(j.Dir, path)
	}
	return slices.ContainsFunc([]string{j.Top, j.FilesElsewhere}, func(folder string) bool {
		inside, err := filepath.Rel(resolved(folder), resolved(path))
		parts := strings.Split(strings.ToLower(filepath.ToSlash(inside)), "/")
		isGuarded := slices.Contains(parts, ".git") || slices.Contains(parts, openspec.ApprovalsFile) && !j.InWorkspace
		return folder != "" && err == nil && filepath.IsLocal(inside) && (!isWritten || !isGuarded)
	})
}

// resolved follows the links in a path whose end need not exist. It is "" for one through a link that leads nowhere.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if _, err := os.Lstat(path); err == nil || filepath.Dir(path) == path {
		return ""
	}
	dir := resolved(filepath.Dir(path))
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.Base(path))
}

// handle answers the one request that an agent may make of this client.
func (c *conversation) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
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
	// "Always" would outlast the run, so it is never chosen to allow.
	kinds, word := []acp.PermissionOptionKind{acp.PermissionOptionKindRejectOnce, acp.PermissionOptionKindRejectAlways}, "denied"
	isAllowed := c.isAllowed(call) || c.askPerson(ctx, call.action())
	c.transcript.setDenied(!isAllowed)
	if isAllowed {
		kinds, word = []acp.PermissionOptionKind{acp.PermissionOptionKindAllowOnce}, "allowed"
	}
	_, isTimeUp := errors.AsType[timeLimitError](context.Cause(c.life))
	if c.life.Err() != nil && !isTimeUp {
		kinds, word = nil, "cancelled"
	}
	c.transcript.note(word + ": " + diag.Shorten(call.action(), longestAction))
	return acp.RequestPermissionResponse{Outcome: outcomeOf(request.Options, kinds)}, nil
}

// outcomeOf chooses an option of the first of the kinds that has one.
func outcomeOf(options []acp.PermissionOption, kinds []acp.PermissionOptionKind) acp.RequestPermissionOutcome {
	for _, kind := range kinds {
		if i := slices.IndexFunc(options, func(option acp.PermissionOption) bool { return option.Kind == kind }); i >= 0 {
			return acp.NewRequestPermissionOutcomeSelected(options[i].OptionId)
		}
	}
	return acp.NewRequestPermissionOutcomeCancelled()
}

// askPerson puts one request at a time. ctx ends if the agent takes its request back, or dies.
func (c *conversation) askPerson(ctx context.Context, action string) bool {
	c.asking.Lock()
	defer c.asking.Unlock()
	if c.asked == mostAsked || len(action) > longestAction || c.life.Err() != nil || ctx.Err() != nil {
		return false
	}
	c.asked++
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	c.transcript.note("waiting for a person: may it " + action + "?")
	return c.Ask(ctx, action)
}
