package spec

import (
	"fmt"
	"regexp"
	"strings"

	"specwatch/openspec/diag"
)

var (
	current    = Pattern(`(?i)^(?:final|overall|verification|verify|current|updated|最终|验证)[\s_-]*`)
	outdated   = Pattern(`(?i)^(?:previous(?:ly)?|prior|earlier|initial|original|historical)\b.*\b(?:verdict|verif|run|report|round|attempt|finding|result|pass|issue|critical|blocker)|^(?:verification |verdict )?history$|\bsuperseded\b|^(?:resolved|fixed|remediat)`)
	outcome    = Pattern(`(?i)^(?:status|result|outcome|estado|resultado)\b\s*`)
	findings   = Pattern(`(?i)^[\s_-]*(?:issues?|findings?|count|问题)?(?:\s+(?:found|identified))?\s*(?:#?\d+\s*)?`)
	remark     = Pattern(`^(?i:final|general)?\s*(?:\([^)]*\))?\s*`)
	struck     = Pattern(`~~.*?~~`)
	settled    = Pattern(`(?i)(?:^|[(\[—–:|→-])\s*(?:all |now )?(?:resolved|fixed|closed)\s*(?:$|[^\pL\s]|in |by )|✅\W*(?:$|resolved|fixed|closed|done)`)
	undecided  = Pattern(`(?i)^\W*(?:with warnings\W*)?(?:[/|]|\bor\b)\s*(?:pass|fail)|^[:=]\s*\d|^(?:rate|ratio|count|criteria)\b|^\?|^\W*(?:once|if|unless|provided)\b`)
	becomes    = Pattern(`^\pL+\s*(?:→|->|=>)\s*`)
	emphasis   = strings.NewReplacer("**", "", "__", "", "`", "")
	otherLevel = Pattern(`(?i)^(?:warning|suggestion)`)
	// alsoFails is a failure in the same line as a pass, as in "PASS for the API, FAIL for the UI".
	alsoFails = Pattern(`(?:^|[^\d\s]\s*|\b(?:and|but|though)\s+)\b(?:FAIL(?:ED|S|ING)?|BLOCKED|REJECTED)\b|` +
		`(?i:(?:[,;]|\band|\bbut)\s+fail(?:s|ed)?\s+(?:for|on|in)\b)`)
	// pastFailure is one that the line puts behind it: "PASS (was FAIL)".
	pastFailure = Pattern(`(?i)\b(?:was|previous(?:ly)?|prior|earlier|initial|original|from|after|supersedes|no|zero|0)\b[^,;.]*?(?:fail|blocked|rejected)\w*`)
)

type verdict struct {
	line   int
	text   string
	passes bool
}

// report gathers what a verify report says of itself.
type report struct {
	verdicts, statuses, unreadable []verdict
	problems                       diag.Problems
	// lastUnreadable is set where the closing verdict is neither a pass nor a failure.
	lastUnreadable bool
}

// CheckReport gives the reasons why a verify report does not pass. Only a
// verdict heading, label or key counts, never a word elsewhere.
func CheckReport(text string) diag.Problems {
	var r report
	entries := reportEntries(text)
	for i := range entries {
		r.read(entries[i:])
	}
	verdicts := r.verdicts
	if len(verdicts) == 0 && len(r.unreadable) == 0 {
		verdicts = r.statuses
	}
	if len(verdicts) == 0 || r.lastUnreadable {
		problem := diag.Error(diag.NoVerdict, 1, "the report has no verdict", `Add a line "Verdict: PASS" or "Verdict: FAIL".`)
		if n := len(r.unreadable); n > 0 {
			last := r.unreadable[n-1]
			problem.Line, problem.Message = last.line, "the verdict "+diag.Quote(last.text)+" is neither a pass nor a failure"
		}
		return append(diag.Problems{problem}, r.problems...)
	}
	var pass, fail *verdict
	for i, v := range verdicts {
		if v.passes {
			pass = &verdicts[i]
		} else {
			fail = &verdicts[i]
		}
	}
	switch {
	case fail != nil && pass != nil:
		return append(diag.Problems{diag.Error(diag.VerdictsDisagree, fail.line, fmt.Sprintf("the verdict is %s here but a pass on line %d", diag.Quote(fail.text), pass.line),
			`Keep the current one, and remove the other or label it "Previous verdict".`)}, r.problems...)
	case fail != nil:
		return append(diag.Problems{diag.Error(diag.VerificationFailed, fail.line, "the verdict is "+diag.Quote(fail.text), "Fix what the report found, then verify again.")}, r.problems...)
	}
	return r.problems
}

// entry is a line of a report that is current and could be a label or a value.
type entry struct {
	text         string
	line, level  int
	cells        []string // of a table's row
	listed, head bool     // head: before the report's first subheading
}

func reportEntries(text string) []entry {
	var entries []entry
	inData, head, outdatedAt := false, true, 0
	for line := range Lines(text) {
		if line.Opens {
			inData = line.Language() == "yaml" || line.Language() == "yml"
		}
		data := line.Zone == FrontMatter || line.Zone == Fenced && inData
		if line.Zone != Prose && (!data || strings.IndexAny(line.Text, " \t-`") == 0) {
			continue
		}
		e := entry{text: line.Text, line: line.Number}
		if level, title := line.Heading(); level > 0 {
			e.level, e.text, head = level, plain(title), head && len(entries) < 40 && (level == 1 || len(entries) == 0)
			if level <= outdatedAt {
				outdatedAt = 0
			}
			if outdatedAt == 0 && level > 1 && outdated().MatchString(e.text) {
				outdatedAt = level
			}
		} else if strings.HasPrefix(e.text, "|") {
			if e.cells = strings.Split(strings.Trim(e.text, "| "), "|"); len(e.cells) == 2 {
				e.text, e.cells = strings.TrimSpace(e.cells[0])+": "+e.cells[1], nil
			}
		} else if item, ok := CutBullet(e.text); ok {
			e.text, e.listed = item, true
			if rest, tagged := strings.CutPrefix(emphasis.Replace(item), "[CRITICAL]"); tagged {
				e.text = "CRITICAL:" + rest
			}
		}
		if strings.Contains(e.text, "~~") {
			if e.text = struck().ReplaceAllString(e.text, ""); e.listed {
				continue
			}
		}
		if e.text, e.head = words(emphasis.Replace(Composed(e.text))), head; e.text != "" && outdatedAt == 0 {
			entries = append(entries, e)
		}
	}
	return entries
}

// read takes the first entry as a label, if it is one.
func (r *report) read(entries []entry) {
	e := entries[0]
	prefix := current().FindString(e.text)
	label := e.text[len(prefix):]
	if rest, ok := kwVerdict.cut(label); ok {
		if value, found := valueOf(rest, entries); found {
			v, readable := verdictOf(value)
			if r.lastUnreadable = !readable && (e.level > 0 || prefix != ""); readable {
				r.verdicts = append(r.verdicts, v)
			} else {
				r.unreadable = append(r.unreadable, v)
			}
		}
	} else if word := outcome().FindString(label); word != "" && (e.head || prefix != "" || e.level == 2) {
		if value, found := valueOf(label[len(word):], entries); found {
			if v, readable := verdictOf(value); readable {
				r.statuses = append(r.statuses, v)
			}
		}
	} else if issue, found := criticalIssue(label, entries); found {
		r.problems = append(r.problems, diag.Error(diag.CriticalIssue, issue.line, "the report lists a critical issue: "+diag.Quote(issue.text), "Fix it, then verify again."))
	}
}

// valueOf finds what a label stands for: the rest of its line, or else the next line.
func valueOf(rest string, entries []entry) (entry, bool) {
	rest = rest[len(remark().FindString(rest)):]
	value := entries[0]
	switch value.text = words(rest); {
	case rest != "" && strings.IndexAny(rest, ":：—–=→") != 0 && !strings.HasPrefix(rest, "- "):
		return entry{}, false
	case value.text != "" || strings.Contains(rest, "[]") || len(entries) == 1:
		return value, true
	}
	return entries[1], true
}

func verdictOf(value entry) (v verdict, readable bool) {
	text := value.text
	// Under a verdict heading, the value may have a label of its own.
	for _, prefix := range []*regexp.Regexp{current(), outcome()} {
		text = words(text[len(prefix.FindString(text)):])
	}
	if rest, ok := kwVerdict.label(text); ok {
		text = words(rest)
	}
	text = text[len(becomes().FindString(text)):]
	rest, passes := kwPass.cut(text)
	readable = passes && !undecided().MatchString(rest) || kwFail.opens(text)
	passes = passes && !alsoFails().MatchString(pastFailure().ReplaceAllString(rest, ""))
	return verdict{value.line, diag.Shorten(text, 60), passes}, readable
}
