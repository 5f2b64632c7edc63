package daemon

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"specwatch/phases/approvals"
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
// what happened. For many projects, they have the date and the project too.
func Readable(out io.Writer, colour, manyProjects bool) io.Writer {
	timeFormat := time.TimeOnly
	if manyProjects {
		timeFormat = time.DateTime
	}
	return zerolog.ConsoleWriter{
		Out:           out,
		NoColor:       !colour,
		TimeFormat:    timeFormat,
		FieldsExclude: []string{projectField, changeField, phaseField},
		FormatPrepare: func(entry map[string]any) error {
			text := fmt.Sprint(entry[zerolog.MessageFieldName])
			if change, ok := entry[changeField]; ok {
				text = fmt.Sprint(change, ": ", text)
			}
			if root, ok := entry[projectField].(string); ok && manyProjects {
				text = "[" + filepath.Base(root) + "] " + text
			}
			entry[zerolog.MessageFieldName] = approvals.OneLine(text)
			return nil
		},
	}
}

// ShellWord quotes text for a command that people will paste.
func ShellWord(text string) string {
	if !strings.ContainsAny(text, " \t\n'\"\\$`!&|;<>()*?[]{}#~") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
