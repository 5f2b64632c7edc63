package main

import (
	"bufio"
	"os"
	"strings"
	"unicode"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"

	"specwatch/daemon/change"
	"specwatch/daemon/query"
	"specwatch/openspec/diag"
	"specwatch/phases"
)

type style uint8

const (
	plain style = iota
	strong
	faint
	good
	bad
	attention
	accent
)

// printer writes for people. Whatever comes from files is stripped of the
// control characters that could drive a terminal.
type printer struct {
	*bufio.Writer
	styles     map[style]lipgloss.Style // nil without colour
	isTerminal bool
}

func printerFor(f *os.File, working *progress) *printer {
	p := &printer{Writer: bufio.NewWriter(around{working, f}), isTerminal: term.IsTerminal(int(f.Fd()))}
	if p.isTerminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" {
		lipgloss.EnableLegacyWindowsANSI(f)
		base := lipgloss.NewStyle().TabWidth(lipgloss.NoTabConversion)
		p.styles = map[style]lipgloss.Style{
			strong: base.Bold(true), faint: base.Faint(true), good: base.Foreground(lipgloss.Green), bad: base.Foreground(lipgloss.Red),
			attention: base.Foreground(lipgloss.Yellow), accent: base.Foreground(lipgloss.Cyan),
		}
	}
	return p
}

// Flush has nobody to report a failure to.
func (p *printer) Flush() { _ = p.Writer.Flush() }

func (p *printer) text(s style, parts ...string) {
	text := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, strings.Join(parts, ""))
	if look, ok := p.styles[s]; ok {
		text = look.Render(text)
	}
	_, _ = p.WriteString(text) // Flush would report it
}

func (p *printer) line(s style, parts ...string) {
	p.text(s, parts...)
	p.text(plain, "\n")
}

// table prints rows in columns; the first is strong.
func (p *printer) table(rows [][]string) {
	widths := map[int]int{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], lipgloss.Width(cell))
		}
	}
	for _, row := range rows {
		for i, cell := range row {
			p.text(map[int]style{0: strong}[i], cell)
			if i < len(row)-1 {
				p.text(plain, strings.Repeat(" ", widths[i]-lipgloss.Width(cell)+2))
			}
		}
		p.line(plain)
	}
}

func (p *printer) problems(indent string, problems diag.Problems) {
	for _, problem := range problems {
		p.text(map[diag.Level]style{diag.ErrorLevel: bad, diag.WarningLevel: attention}[problem.Level], indent, string(problem.Level), ": ")
		p.line(plain, problem.Error())
	}
}

func (p *printer) diffs(diffs []query.FileDiff) {
	for _, d := range diffs {
		for i, line := range strings.Split(strings.TrimSuffix(d.Unified, "\n"), "\n") {
			look := diffStyle(line)
			if i < 2 {
				look = strong
			}
			p.line(look, line)
		}
	}
}

func diffStyle(line string) style {
	switch {
	case strings.HasPrefix(line, "diff "):
		return strong
	case strings.HasPrefix(line, "+"):
		return good
	case strings.HasPrefix(line, "-"):
		return bad
	case strings.HasPrefix(line, "@"):
		return accent
	}
	return plain
}

// outcome tells what a command did, and what comes next.
func (p *printer) outcome(o change.Result) {
	if len(o.Events) > 0 {
		p.line(plain, string(o.Change), ": ", strings.Join(o.Events, ", "))
	}
	for _, e := range o.Merged {
		p.line(plain, "  ", e.String())
	}
	if len(o.Landed) > 0 {
		p.line(plain, "  landed: ", phases.SomeOf(o.Landed))
	}
	if len(o.Left) > 0 {
		p.line(plain, "Its code stays in your folder:\n  ", strings.Join(o.Left, "\n  "))
	}
	p.problems("", o.Warnings)
	if o.ArchivedTo != "" {
		p.line(good, "Archived as ", o.ArchivedTo)
	} else if o.Status != nil {
		p.change(o.Status)
	}
}
