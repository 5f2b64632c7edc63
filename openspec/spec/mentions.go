package spec

import (
	"strings"

	"specwatch/openspec/diag"
)

// REMOVED and RENAMED only mention requirements, and people do that in many ways.

var (
	arrow      = Pattern(`\s*(?:-+>|=>|→|⇒|➜)\s*`)
	staying    = Pattern(`(?i)\b(?:stays?|keeps?|kept|remains?|unchanged|unaffected|untouched|retained|preserved|instead|not (?:removed|affected|changed))\b.*:\**$`)
	reason     = Pattern(`(?:[:：]|\s[—–-])\s`)
	emphasised = Pattern("^(?:`([^`]+)`|\\*\\*(.+?)\\*\\*|~~(.+?)~~)")
)

// mention is the name in text such as "`### Requirement: Door code`".
func mention(text string) string {
	text = strings.TrimSpace(text)
	if name, remark, ok := strings.Cut(strings.TrimPrefix(text, "`"), "` "); ok && text[0] == '`' && text[1] != '#' && strings.IndexAny(remark, "(—–-") == 0 {
		text = name
	}
	for _, mark := range []string{"**", "~~", "`", `"`} {
		inner, opens := strings.CutPrefix(text, mark)
		inner, closes := strings.CutSuffix(inner, mark)
		if opens && closes && (strings.HasPrefix(inner, "#") || !strings.Contains(inner, mark)) {
			text = strings.TrimSpace(inner)
		}
	}
	if level, title := heading(text); level > 0 {
		text = title
	}
	if name, ok := labelled(kwRequirement, text); ok && name != "" {
		return name
	}
	return plain(text)
}

func lineOperation(op Op, name string, line Line) Operation {
	return Operation{
		Kind: IsRequirement, Name: name, Op: op,
		Line: line.Number, Start: line.Start, Body: line.End, End: line.End,
	}
}

// readRemovals reads the bullets in a REMOVED section.
func (d *Delta) readRemovals(b Block) {
	found, aside := false, false
	lines := d.prose(b)
	for _, line := range lines {
		item, listed := CutBullet(line.Text)
		if _, ok := labelled(kwRequirement, line.Text); ok && !listed {
			item, listed = line.Text, true
		}
		explains := kwReason.labels(item) || kwNote.labels(item)
		// "None. These stay:" and "Use these instead:" introduce what is not removed.
		if !listed && (strings.HasSuffix(strings.TrimRight(line.Text, "*"), ":") || !found) {
			aside = saysNone(line.Text) || staying().MatchString(line.Text) || found && (kwReason.opens(words(line.Text)) || kwNote.opens(words(line.Text)))
		}
		if listed && aside && !explains {
			d.Problems = append(d.Problems, diag.Warning(diag.NotMerged, line.Number, diag.Quote(item)+" is read as a remark, not as a removal", `To remove it, head it "### Requirement: Name".`))
		}
		if !listed || aside || explains || found && strings.IndexAny(line.Text, " \t") == 0 {
			continue
		}
		found = true
		o := lineOperation(Removed, mention(item), line)
		if m := emphasised().FindStringSubmatch(item); m != nil {
			o.Short = strings.TrimRight(mention(m[1]+m[2]+m[3]), ":")
		} else if at := reason().FindAllStringIndex(o.Name, 2); at != nil {
			// The first colon of "REQ-1: Door code: unused" is a part of the name.
			if numbered().MatchString(o.Name) {
				at = at[len(at)-1:]
			}
			o.Short = o.Name[:at[0][0]]
		}
		if !isNone(item) {
			d.Operations = append(d.Operations, o)
		}
	}
	if !found && len(lines) > 0 && !saysNone(lines[0].Text) && !d.introduces(b) {
		d.fault(diag.NoRequirement, lines[0].Number, "this text under "+diag.Quote(b.Title)+" names no requirement",
			`Name each one as "### Requirement: Name" or "- Name", or write "None".`)
	}
}

// isNone is stricter than saysNone, since "No retries" may be a requirement.
func isNone(item string) bool {
	rest, ok := kwNone.cut(words(item))
	return ok && (rest == "" || words(rest) != rest || kwRequirements.opens(rest) || kwRequirement.opens(rest)) || words(item) == ""
}

// readRenames reads FROM and TO lines and "Old -> New", as text or as headings.
func (d *Delta) readRenames(blocks []Block) {
	var from *Operation
	unpaired := func() {
		if from != nil {
			d.fault(diag.BadRename, from.Line, diag.Quote(from.Name)+" has no new name", `Write "- FROM: Old" and "- TO: New", or "Old -> New".`)
		}
		from = nil
	}
	for _, b := range blocks {
		lines := d.prose(b)
		if b.Kind == IsRequirement {
			lines = append([]Line{{Text: b.Title, Number: b.Line, Start: b.Start, End: b.Body}}, lines...)
		}
		before := len(d.Operations)
		for _, line := range lines {
			text := line.Text
			if item, ok := CutBullet(text); ok {
				text = item
			}
			label := strings.Replace(words(text), "**", "", strings.Count(text[:min(2, len(text))], "**"))
			old, isFrom := kwFrom.label(label)
			name, isTo := kwTo.label(label)
			explains := kwReason.labels(label) || kwNote.labels(label)
			if isFrom {
				text = old
			}
			switch sides := arrow().Split(text, -1); {
			case isTo && from != nil:
				from.To, from.Body, from.End = mention(name), line.End, line.End
				d.Operations, from = append(d.Operations, *from), nil
			case isTo:
				d.fault(diag.BadRename, line.Number, "this TO has no FROM before it", `Add "- FROM: Old name" above it.`)
			case len(sides) == 2 && !explains && !isFrom && (b.Kind != IsRequirement || len(d.Operations) == before):
				unpaired()
				o := lineOperation(Renamed, mention(sides[0]), line)
				o.To = mention(sides[1])
				d.Operations = append(d.Operations, o)
			case isFrom:
				unpaired()
				o := lineOperation(Renamed, mention(text), line)
				from = &o
			}
		}
		if len(d.Operations) == before && from == nil && len(lines) > 0 &&
			(b.Kind == IsRequirement || !saysNone(lines[0].Text) && !d.introduces(b)) {
			d.fault(diag.BadRename, lines[0].Number, diag.Quote(lines[0].Text)+" is not a rename", `Write "- FROM: Old" and "- TO: New", or "Old -> New".`)
		}
	}
	unpaired()
}
