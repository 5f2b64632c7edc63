package daemon

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"specwatch/daemon/project"
	"specwatch/daemon/store"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/phases"
	"specwatch/watcher"
)

// The fields of a log entry.
const (
	projectField = "project"
	changeField  = "change"
	phaseField   = "phase"
)

// Logger logs one JSON object a line.
func Logger(out io.Writer) zerolog.Logger {
	return zerolog.New(zerolog.SyncWriter(out)).With().Timestamp().Logger()
}

// Readable turns those lines into ones for people: a time, the change, and
// what happened. With many set, they have the date and the project too.
func Readable(out io.Writer, colour, many bool) io.Writer {
	return zerolog.ConsoleWriter{
		Out: out, NoColor: !colour, TimeFormat: map[bool]string{false: time.TimeOnly, true: time.DateTime}[many],
		FieldsExclude: []string{projectField, changeField, phaseField},
		FormatPrepare: func(entry map[string]any) error {
			text := fmt.Sprint(entry[zerolog.MessageFieldName])
			if change, ok := entry[changeField]; ok {
				text = fmt.Sprint(change, ": ", text)
			}
			if root, ok := entry[projectField].(string); ok && many {
				text = "[" + filepath.Base(root) + "] " + text
			}
			entry[zerolog.MessageFieldName] = phases.OneLine(text)
			return nil
		},
	}
}

// story tells what happens in a project, and says each thing once.
type story struct {
	log     zerolog.Logger
	project *project.Project
	next    map[openspec.Name]string
	told    map[watcher.Unit]diag.Problems
	failed  map[watcher.Unit]string
	waitsOn string
}

func newStory(log zerolog.Logger, p *project.Project) *story {
	return &story{
		log: log.With().Str(projectField, p.Root).Logger(), project: p,
		next: map[openspec.Name]string{}, told: map[watcher.Unit]diag.Problems{}, failed: map[watcher.Unit]string{},
	}
}

func (s *story) started(mode store.Mode, files string) {
	s.log.Info().Msg("watching " + s.project.Root)
	if mode != store.OpenSpec {
		s.log.Info().Msg(fmt.Sprintf("the store is %s, and the files are in %s", mode, filepath.Join(files, openspec.Dir)))
	}
	s.log.Info().Msg("history: git --git-dir " + ShellWord(s.project.History()) + " log --stat")
	s.log.Info().Msg("to start a change, save a proposal in " + filepath.Join(files, openspec.InboxDir) + "; then tick the boxes in its approvals.md")
}

// ShellWord quotes text for a command that people will paste.
func ShellWord(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n'\"\\$`!&|;<>()*?[]{}#~", r) }) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

func (s *story) stopped() { s.log.Info().Msg("stopped watching " + s.project.Root) }

func (s *story) polling(reason error) {
	s.log.Warn().Msg("polling for edits, since notifications cannot be used: " + reason.Error())
}

func (s *story) waiting(operation string) {
	if operation != "" && operation != s.waitsOn {
		s.log.Info().Msg("waiting until git has finished its " + operation)
	}
	s.waitsOn = operation
}

// notice may be called from any goroutine, so it keeps no note of what it says.
func (s *story) notice(o project.Outcome) {
	for _, event := range o.Events {
		s.log.Info().Msg(event)
	}
	for _, p := range o.Warnings {
		s.log.Warn().Msg(p.Error())
	}
}

func (s *story) outcome(o project.Outcome) {
	fields := s.log.With().Str(changeField, string(o.Change))
	if o.Status != nil {
		fields = fields.Str(phaseField, string(o.Status.Current()))
	}
	log := fields.Logger()
	if len(o.Events) > 0 {
		log.Info().Msg(strings.Join(o.Events, ", "))
	}
	for _, e := range o.Effects {
		log.Info().Msg(e.String())
	}
	if o.Archived != "" {
		log.Info().Msg("archived as " + o.Archived)
	}
	if o.Status == nil {
		s.problems(log, changeUnit(o.Change), o.Warnings)
		delete(s.next, o.Change)
		delete(s.told, changeUnit(o.Change))
		return
	}
	if !o.Status.Live {
		if _, was := s.next[o.Change]; was {
			log.Info().Msg("git has replaced its files, so it waits for an edit, a tick or specwatch continue")
		}
		delete(s.next, o.Change)
		return
	}
	own := slices.DeleteFunc(slices.Concat(o.Status.Problems, o.Warnings), func(p diag.Problem) bool { return slices.Contains(s.told[configUnit], p) })
	s.problems(log, changeUnit(o.Change), own)
	if last, known := s.next[o.Change]; last != o.Status.Next && (!known || len(o.Jobs) == 0 && !o.Status.Running()) {
		where := ""
		if !known {
			where = " The boxes are in " + o.Change.Path(openspec.ApprovalsFile)
		}
		log.Info().Msg("next: " + o.Status.Next + where)
	}
	s.next[o.Change] = o.Status.Next
}

func (s *story) problems(log zerolog.Logger, unit watcher.Unit, problems diag.Problems) {
	const most = 20
	problems = problems[:min(len(problems), most)]
	for _, p := range problems {
		if !slices.Contains(s.told[unit], p) {
			log.WithLevel(map[diag.Level]zerolog.Level{diag.ErrorLevel: zerolog.ErrorLevel, diag.WarningLevel: zerolog.WarnLevel}[p.Level]).Msg(p.Error())
		}
	}
	s.told[unit] = slices.Clone(problems)
}

func (s *story) inbox(problems diag.Problems)  { s.problems(s.log, inboxUnit, problems) }
func (s *story) config(problems diag.Problems) { s.problems(s.log, configUnit, problems) }

func (s *story) recorded(events []string) {
	if len(events) > 0 {
		s.log.Info().Msg("recorded: " + strings.Join(events, ", "))
	}
}

func (s *story) failure(unit watcher.Unit, err error) {
	switch last, failing := s.failed[unit]; {
	case err == nil && failing:
		s.log.Info().Msg(strings.TrimPrefix(string(unit)+": working again", ": "))
		delete(s.failed, unit)
	case err != nil && err.Error() != last:
		s.log.Error().Msg(strings.TrimPrefix(string(unit)+": "+strings.TrimSuffix(err.Error(), ".")+". This will be tried again.", ": "))
		s.failed[unit] = err.Error()
	}
}
