package review

import (
	"cmp"
	"fmt"
	"html/template"
	"io/fs"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"specwatch/daemon/change"
)

// A file past these limits is shown when it is asked for. They are in bytes of changed and context lines.
const mostOfFile, mostOfPage = 256 << 10, 3 << 20

// codeFile is one file of a patch.
type codeFile struct {
	Path           string
	Added, Removed int64
	// Remark says what its lines do not: that it is new, deleted, binary, a link or now a program.
	Remark     string
	IsLeftOut  bool
	TakesNotes bool
	Notes      []change.Note
	hunks      []*gitdiff.TextFragment
}

// codeFilesOf reads what git has printed. It leaves out the lines of large files, apart from the one named whole.
func codeFilesOf(patch, whole string) (files []codeFile, err error) {
	parsed, _, err := gitdiff.Parse(strings.NewReader(patch))
	shownBytes := 0
	for _, p := range parsed {
		file := codeFile{Path: cmp.Or(p.NewName, p.OldName), Remark: remarkOn(p), hunks: p.TextFragments}
		size := 0
		for _, hunk := range p.TextFragments {
			file.Added, file.Removed = file.Added+hunk.LinesAdded, file.Removed+hunk.LinesDeleted
			for _, line := range hunk.Lines {
				size += len(line.Line)
			}
		}
		file.IsLeftOut = file.Path != whole && (size > mostOfFile || shownBytes+size > mostOfPage)
		if !file.IsLeftOut {
			shownBytes += size
		}
		files = append(files, file)
	}
	return files, err
}

func remarkOn(p *gitdiff.File) string {
	var remarks []string
	if p.IsNew {
		remarks = append(remarks, "new")
	} else if p.IsDelete {
		remarks = append(remarks, "deleted")
	}
	if p.IsBinary {
		remarks = append(remarks, "binary")
	}
	if kind, isKnown := gitModes[p.NewMode]; isKnown && (kind != plainFile || !p.IsNew) {
		remarks = append(remarks, kind)
	}
	return strings.Join(remarks, ", ")
}

const plainFile = "not executable"

var gitModes = map[fs.FileMode]string{0o100644: plainFile, 0o100755: "executable", 0o120000: "symbolic link", 0o160000: "submodule"}

// row is a line of a diff. New is its number in the new text or, for a removed one, that of the line after it.
type row struct {
	gitdiff.Line
	Old, New int64
	// Before and After are the lengths of its start and end that the line opposite it has too.
	Before, After int
}

func rowsOf(hunk *gitdiff.TextFragment) (rows []row) {
	oldLine, newLine := hunk.OldPosition, max(1, hunk.NewPosition)
	for _, line := range hunk.Lines {
		line.Line = strings.TrimSuffix(line.Line, "\n")
		rows = append(rows, row{Line: line, Old: oldLine, New: newLine})
		if line.Old() {
			oldLine++
		}
		if line.New() {
			newLine++
		}
	}
	for start := 0; start < len(rows); {
		removed := leading(rows[start:], gitdiff.OpDelete)
		added := leading(rows[start+removed:], gitdiff.OpAdd)
		for i := 0; removed == added && i < added; i++ {
			markDifference(&rows[start+i], &rows[start+removed+i])
		}
		start += max(1, removed+added)
	}
	return rows
}

func leading(rows []row, op gitdiff.LineOp) (count int) {
	for count < len(rows) && rows[count].Op == op {
		count++
	}
	return count
}

// markDifference finds what two lines share at their start and end, in whole characters.
func markDifference(removed, added *row) {
	a, b := removed.Line.Line, added.Line.Line
	before, after := 0, 0
	for before < min(len(a), len(b)) && a[before] == b[before] {
		before++
	}
	for before > 0 && before < len(a) && !utf8.RuneStart(a[before]) {
		before--
	}
	for before+after < min(len(a), len(b)) && a[len(a)-1-after] == b[len(b)-1-after] {
		after++
	}
	for after > 0 && !utf8.RuneStart(a[len(a)-after]) {
		after--
	}
	if strings.TrimSpace(a[:before]+a[len(a)-after:]) != "" {
		removed.Before, removed.After, added.Before, added.After = before, after, before, after
	}
}

// Rows renders the file's lines. A template would take ten times as long.
func (f codeFile) Rows() (template.HTML, error) {
	var out strings.Builder
	for _, hunk := range f.hunks {
		fmt.Fprintf(&out, `<div class="hunk">From line %d <i>%s</i></div>`, max(1, hunk.NewPosition), visible(hunk.Comment))
		for _, r := range rowsOf(hunk) {
			f.writeRow(&out, r)
			for _, note := range f.Notes {
				if r.Line.New() && int64(note.Line) == r.New {
					if err := templates().ExecuteTemplate(&out, "note at a line", note); err != nil {
						return "", err
					}
				}
			}
		}
	}
	return template.HTML(out.String()), nil
}

var rowClasses = map[gitdiff.LineOp]string{gitdiff.OpContext: "row", gitdiff.OpAdd: "row plus", gitdiff.OpDelete: "row minus"}

func (f codeFile) writeRow(out *strings.Builder, r row) {
	tag := "span"
	if f.TakesNotes {
		tag = "button"
	}
	fmt.Fprintf(out, `<div class="%s"><%s class="line" tabindex="-1" data-line="%d"`, rowClasses[r.Op], tag, r.New)
	if r.Op == gitdiff.OpDelete {
		fmt.Fprintf(out, ` data-old="%d"`, r.Old)
	}
	out.WriteString("></" + tag + ">")
	if text := r.Line.Line; r.Before+r.After == 0 {
		out.WriteString(visible(text))
	} else {
		end := len(text) - r.After
		out.WriteString(visible(text[:r.Before]) + "<mark>" + visible(text[r.Before:end]) + "</mark>" + visible(text[end:]))
	}
	out.WriteString("</div>")
}

// visible escapes code, and names the characters that would hide or reorder some of it.
func visible(code string) string {
	isHidden := func(r rune) bool {
		return r != '\t' && unicode.IsControl(r) || r > 0x600 && unicode.Is(unicode.Bidi_Control, r)
	}
	code = strings.ToValidUTF8(strings.TrimSuffix(code, "\r"), "\uFFFD")
	var out strings.Builder
	for at := strings.IndexFunc(code, isHidden); at >= 0; at = strings.IndexFunc(code, isHidden) {
		r, size := utf8.DecodeRuneInString(code[at:])
		fmt.Fprintf(&out, `%s<span class="control" data-name="%U"></span>`, template.HTMLEscapeString(code[:at]), r)
		code = code[at+size:]
	}
	return out.String() + template.HTMLEscapeString(code)
}
