package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	acp "github.com/coder/acp-go-sdk"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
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
		if !textKey().MatchString(key) {
			paths = append(paths, pathsIn(value, placeKey().MatchString(key))...)
		}
	}
	if call.reads() {
		paths = append(paths, slices.DeleteFunc(strings.Fields(call.Title), func(word string) bool { return !leadsElsewhere().MatchString(word) })...)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

var (
	// placeKey is a key of an agent's input that has a path, and textKey one that has text to be written or shown.
	placeKey = spec.Pattern(`(?i)path|dir|cwd|file|source|target|destination`)
	textKey  = spec.Pattern(`(?i)^(command|description|instruction|content|diff|(old|new)_?(string|text|content))$`)
	// plainKey is one that does not alter what a command does, beyond where it runs.
	plainKey       = spec.Pattern(`(?i)^(command|description|timeout(_ms)?|cwd|workdir|dir_path|(call|turn)_id|reason|parsed_cmd)$`)
	leadsElsewhere = spec.Pattern(`^([/\\~]|\.\.[/\\]|[A-Za-z]:[/\\]|file:)`)
)

// pathsIn lists the texts of some JSON, keys too, that lead out of the working folder. With isPlace set, it lists all.
func pathsIn(data json.RawMessage, isPlace bool) (paths []string) {
	for tokens := json.NewDecoder(bytes.NewReader(data)); ; {
		token, err := tokens.Token()
		if err != nil {
			return paths
		}
		if text, isText := token.(string); isText && !strings.Contains(text, "\n") && (isPlace || leadsElsewhere().MatchString(text)) {
			paths = append(paths, text)
		}
	}
}

// isPlainCommand reports whether the command line says all that the call will run.
func (call toolCall) isPlainCommand() bool {
	return call.Kind == acp.ToolKindExecute && !slices.ContainsFunc(slices.Collect(maps.Keys(call.RawInput)), func(key string) bool {
		return !plainKey().MatchString(key)
	})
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
	case call.isPlainCommand() && where != "":
		return "run " + strconv.Quote(call.command()) + " in " + where
	case call.isPlainCommand():
		return "run " + strconv.Quote(call.command())
	case where != "" && (call.reads() || call.writes()):
		return fmt.Sprintf("%s %s, for %s", call.Kind, where, title)
	}
	action := "do " + title
	if where != "" {
		action += " at " + where
	}
	if len(call.RawInput) > 0 {
		action += ", with " + strconv.Quote(compact(call.RawInput))
	}
	return action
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
	// A folder may hold .git or approvals.md.
	takesAway := call.Kind == acp.ToolKindDelete || call.Kind == acp.ToolKindMove
	if takesAway && slices.ContainsFunc(paths, j.isFolder) {
		return false
	}
	return call.reads() || call.writes() && len(paths) > 0 || call.isPlainCommand() && j.Permits.Cover(call.command())
}

// owns reports whether a path leads into the job's folders. For writing, git's own files and a person's boxes are not among them.
func (j Job) owns(path string, isWritten bool) bool {
	if strings.HasPrefix(path, "~") || strings.HasPrefix(path, "file:") || slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..") {
		return false
	}
	return slices.ContainsFunc([]string{j.Top, j.FilesElsewhere}, func(folder string) bool {
		inside, err := filepath.Rel(resolved(folder), resolved(j.inFull(path)))
		parts := strings.Split(strings.ToLower(filepath.ToSlash(inside)), "/")
		isGuarded := slices.Contains(parts, ".git") || slices.Contains(parts, openspec.ApprovalsFile) && !j.InWorkspace
		return folder != "" && err == nil && filepath.IsLocal(inside) && (!isWritten || !isGuarded)
	})
}

func (j Job) inFull(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(j.Dir, path)
}

func (j Job) isFolder(path string) bool {
	info, err := os.Stat(j.inFull(path))
	return err == nil && info.IsDir()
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
