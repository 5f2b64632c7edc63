package openspec

import (
	"strconv"
	"strings"

	"specwatch/openspec/spec"
)

var (
	settingKey = spec.Pattern(`^(?:tdd|[a-z]+(?:_[a-z]+)+):(?:\s|$)`)
	blockStart = spec.Pattern(`(?:^|\s)[|>][-+\d]*(?:\s+#.*)?$`)
)

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// mendRules turns the two ways in which people write rules that YAML
// misreads into what they mean, keeping the line numbers. A setting after list
// items becomes an item, and an item with an unquoted colon becomes text.
func mendRules(text string) string {
	lines := strings.Split(unixLines.Replace(text), "\n")
	indentOf := func(i int) int { return len(lines[i]) - len(strings.TrimLeft(lines[i], " ")) }
	inRules, phaseIndent, itemIndent := false, -1, -1
	for i := 0; i < len(lines); i++ {
		indent, bare := indentOf(i), strings.TrimSpace(lines[i])
		if bare == "" || bare[0] == '#' {
			continue
		}
		if indent == 0 && bare[0] != '-' {
			inRules, phaseIndent, itemIndent = strings.HasPrefix(bare, "rules:"), -1, -1
			continue
		}
		if !inRules {
			continue
		}
		if phaseIndent < 0 {
			phaseIndent = indent
		}
		end := i + 1 // past the lines that continue this one
		for end < len(lines) && (indentOf(end) > indent || strings.TrimSpace(lines[end]) == "") {
			end++
		}
		item, listed := strings.CutPrefix(bare, "- ")
		item = strings.TrimSpace(item)
		switch {
		case listed:
			itemIndent = indent
			if whole := joined(item, lines[i+1:end]); hasLooseColon(item, whole) {
				lines[i] = lines[i][:indent] + "- " + strconv.Quote(whole)
				clear(lines[i+1 : end])
			}
		case indent == itemIndent && indent > phaseIndent && settingKey().MatchString(bare):
			lines[i] = lines[i][:indent] + "- " + bare
			for next := i + 1; next < end; next++ {
				lines[next] = "  " + lines[next]
			}
		case !blockStart().MatchString(bare):
			itemIndent = -1
			continue
		}
		i = end - 1
	}
	return strings.Join(lines, "\n")
}

// joined is a plain item with its continuation lines, without comments.
func joined(first string, rest []string) string {
	var words []string
	for _, line := range append([]string{first}, rest...) {
		if line, _, _ = strings.Cut(strings.TrimSpace(line), " # "); line != "" && line[0] != '#' {
			words = append(words, strings.TrimSpace(line))
		}
	}
	return strings.Join(words, " ")
}

func hasLooseColon(first, whole string) bool {
	if first == "" || whole == "" || settingKey().MatchString(first) || strings.ContainsAny(first[:1], "|>{&") {
		return false
	}
	if quote := first[:1]; (quote == `"` || quote == "'") && strings.HasSuffix(whole, quote) {
		return false
	}
	return strings.Contains(whole+" ", ": ")
}
