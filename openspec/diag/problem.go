// Package diag describes what is wrong: problems, each with a named code, a place and a remedy.
package diag

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Level says whether a problem blocks.
type Level string

const (
	ErrorLevel   Level = "error"
	WarningLevel Level = "warning"
)

// Problem is a finding with its place and its remedy.
type Problem struct {
	Level   Level  `json:"severity"`
	Code    Code   `json:"code"`
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Error makes a blocking problem. Line 0 stands for the whole file.
func Error(code Code, line int, message, fix string) Problem {
	return Problem{Level: ErrorLevel, Code: code, Line: line, Message: message, Fix: fix}
}

// Warning makes a problem that does not block.
func Warning(code Code, line int, message, fix string) Problem {
	return Problem{Level: WarningLevel, Code: code, Line: line, Message: message, Fix: fix}
}

// In places the problem in a file.
func (p Problem) In(file string) Problem {
	p.File = file
	return p
}

// Where is "file:line", or as much of it as is known.
func (p Problem) Where() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

func (p Problem) Error() string {
	text := p.Message + "."
	if p.File != "" {
		text = p.Where() + ": " + text
	}
	if p.Fix != "" {
		text += " " + p.Fix
	}
	return text
}

// Problems is a list of findings. As an error it is a refusal with its reasons.
type Problems []Problem

// In places those problems that have no file yet.
func (ps Problems) In(file string) Problems {
	placed := slices.Clone(ps)
	for i := range placed {
		if placed[i].File == "" {
			placed[i].File = file
		}
	}
	return placed
}

// Errors keeps the problems that block.
func (ps Problems) Errors() Problems {
	return slices.DeleteFunc(slices.Clone(ps), func(p Problem) bool { return p.Level != ErrorLevel })
}

// Block reports whether any problem blocks.
func (ps Problems) Block() bool {
	return slices.ContainsFunc(ps, func(p Problem) bool { return p.Level == ErrorLevel })
}

func (ps Problems) Error() string {
	texts := make([]string, len(ps))
	for i, p := range ps {
		texts[i] = p.Error()
	}
	return strings.Join(texts, "\n")
}

// Quote puts a name in quotation marks, cut to a length that fits a message.
func Quote(name string) string {
	return `"` + Shorten(name, 120) + `"`
}

// Shorten cuts text to at most limit characters and an ellipsis.
func Shorten(text string, limit int) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// ProblemsOf gives any error as problems.
func ProblemsOf(err error) Problems {
	if problems, ok := errors.AsType[Problems](err); ok {
		return problems
	}
	if problem, ok := errors.AsType[Problem](err); ok && problem.Error() == err.Error() {
		return Problems{problem}
	}
	return Problems{Error(Failed, 0, strings.TrimSuffix(err.Error(), "."), "")}
}
