package spec

import (
	"cmp"
	"iter"
	"strings"
	"unicode"
)

// currentLines are the prose of a verify report, without the sections on an earlier verification.
func currentLines(report string) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		outdatedAt := 0
		for line := range Lines(report) {
			if line.Zone != Prose {
				continue
			}
			if level, title := line.Heading(); level > 0 {
				if level <= outdatedAt {
					outdatedAt = 0
				}
				if outdatedAt == 0 && level > 1 && outdated().MatchString(plain(title)) {
					outdatedAt = level
				}
			}
			if outdatedAt == 0 && !yield(line) {
				return
			}
		}
	}
}

// Table is one of a verify report, under the title of the heading above it.
type Table struct {
	Heading string
	Header  []string
	Rows    []TableRow
}

// TableRow is a line of a table.
type TableRow struct {
	Number int
	Cells  []string
}

// ReportTables reads a report's current tables. A blank line between rows does not end one, and a row that is struck out is left out.
func ReportTables(report string) (tables []Table) {
	var heading, above string
	var open *Table
	for line := range currentLines(report) {
		text := strings.TrimLeft(line.Text, "> \t")
		level, title := line.Heading()
		switch {
		case level > 0:
			heading, open = title, nil
		case isTableRule(text) && strings.Contains(above, "|"):
			if open != nil && len(open.Rows) > 0 {
				open.Rows = open.Rows[:len(open.Rows)-1] // that was this table's header
			}
			tables = append(tables, Table{Heading: heading, Header: cellsOf(above)})
			open = &tables[len(tables)-1]
		case text == "":
		case open != nil && (strings.HasPrefix(text, "|") || above != "" && strings.Contains(text, "|")):
			if strings.Contains(text, "~~") {
				text = struck().ReplaceAllString(text, "")
			}
			open.Rows = append(open.Rows, TableRow{line.Number, cellsOf(text)})
		default:
			open = nil
		}
		above = text
	}
	return tables
}

func isTableRule(text string) bool {
	return strings.Contains(text, "|") && strings.Contains(text, "-") && strings.Trim(text, "|-: \t\u00a0") == ""
}

// cellsOf splits a row at its bars, apart from those that are escaped or in a code span.
func cellsOf(row string) (cells []string) {
	row = strings.TrimPrefix(strings.TrimSpace(row), "|")
	hasSpans := strings.Count(row, "`")%2 == 0
	start, inSpan := 0, false
	for i := range len(row) {
		switch {
		case row[i] == '`' && hasSpans:
			inSpan = !inSpan
		case row[i] == '|' && !inSpan && (i == 0 || row[i-1] != '\\'):
			cells, start = append(cells, cleanCell(row[start:i])), i+1
		}
	}
	if start < len(row) {
		cells = append(cells, cleanCell(row[start:]))
	}
	return cells
}

var inlineComment = Pattern(`<!--.*?-->`)

func cleanCell(cell string) string {
	if strings.Contains(cell, "<!--") {
		cell = inlineComment().ReplaceAllString(cell, "")
	}
	return strings.TrimSpace(strings.ReplaceAll(cell, `\|`, "|"))
}

var warningLabel = Pattern(`(?i)^(?:warnings?|advertencias?|警告)\b(?:\s*\([^)]*\))?[\s\d-]*(?:[:：—–]\s*(.*))?$`)

// ReportWarnings lists what a report has under a WARNING heading or label.
func ReportWarnings(report string) (warnings []string) {
	isUnderLabel := false
	for line := range currentLines(report) {
		level, title := line.Heading()
		item, isListed := CutBullet(line.Text)
		text := words(emphasis.Replace(cmp.Or(title, item, line.Text)))
		match := warningLabel().FindStringSubmatch(text)
		switch {
		case line.Text == "" || isUnderLabel && isIndented(line.Text) || isUnderLabel && strings.HasPrefix(line.Text, " "):
			continue
		case match != nil:
			text, isUnderLabel = words(match[1]), !isListed || match[1] == ""
		case level > 0 || !isListed || !isUnderLabel || otherLevel().MatchString(text):
			isUnderLabel = false
			continue
		}
		if !isNothing(text) && !settled().MatchString(text) && strings.ContainsFunc(text, unicode.IsLetter) {
			warnings = append(warnings, text)
		}
	}
	return warnings
}
