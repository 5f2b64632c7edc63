package store

import (
	"encoding/json"
	"io/fs"
	"path"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

const redacted = "[REDACTED]"

var (
	privateTag  = spec.Pattern(`(?i)</?private>`)
	closedBlock = spec.Pattern(`(?is)<private>.*?</private>`)
	jsonString  = spec.Pattern(`"(?:[^"\\]|\\.)*"`)
)

// privateBlocks finds the outermost. They may nest, and one that is never closed runs to the end.
func privateBlocks(text string) (blocks []spec.Splice) {
	depth := 0
	for _, at := range privateTag().FindAllStringIndex(text, -1) {
		if !strings.HasPrefix(text[at[0]:], "</") {
			if depth++; depth == 1 {
				blocks = append(blocks, spec.Splice{Start: at[0], End: len(text), Text: redacted})
			}
		} else if depth > 0 {
			if depth--; depth == 0 {
				blocks[len(blocks)-1].End = at[1]
			}
		}
	}
	return blocks
}

func redact(text string) string { return spec.Spliced(text, privateBlocks(text)) }

// mapTexts applies edit to a file's text or, for our own JSON, to each string in it.
func mapTexts(file, text string, edit func(string) string) string {
	if path.Ext(file) != ".json" || !strings.HasPrefix(path.Base(file), ".") {
		return edit(text)
	}
	return jsonString().ReplaceAllStringFunc(text, func(literal string) string {
		var value string
		if json.Unmarshal([]byte(literal), &value) != nil {
			return literal
		}
		edited := edit(value)
		if edited == value {
			return literal
		}
		encoded, _ := json.Marshal(edited) // a string always encodes
		return string(encoded)
	})
}

// isOurs reports whether specwatch writes a file. Those quote single lines of others, without the tags around them.
func isOurs(file string) bool {
	name := path.Base(file)
	return openspec.IsGenerated(name) || name == openspec.ArchiveReportFile || name == openspec.ReceiptFile
}

// redactorFor takes the private blocks out of a file's texts, and out of one of ours also each line of a block in its folder.
func redactorFor(tree *openspec.Tree, file string) func(string) string {
	if !isOurs(file) {
		return redact
	}
	const shortestSecret = 4
	var pairs []string
	collect := func(text string) string {
		for _, block := range privateBlocks(text) {
			for line := range strings.Lines(privateTag().ReplaceAllString(text[block.Start:block.End], "\n")) {
				if line = strings.TrimSpace(line); len(line) >= shortestSecret {
					pairs = append(pairs, line, redacted)
				}
			}
		}
		return text
	}
	dir := path.Dir(file)
	tree.Visit(dir, func(name string, _ fs.DirEntry) {
		isQuoted := openspec.IsMarkdown(name) && !isOurs(name) || name == openspec.BaseFile || name == openspec.ReceiptFile
		if isQuoted {
			found, _ := tree.Read(path.Join(dir, name), disk.MaxParsed) // nothing quotes one that cannot be read
			mapTexts(name, found.Text(), collect)
		}
	})
	lines := strings.NewReplacer(pairs...)
	return func(text string) string {
		if path.Ext(file) == ".md" {
			// A quoted line may open a block that it does not close, and must not take the rest of the file with it.
			return redactByLine(lines.Replace(closedBlock().ReplaceAllString(text, redacted)))
		}
		return lines.Replace(redact(text))
	}
}

func redactByLine(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = redact(line)
	}
	return strings.Join(lines, "\n")
}

// shareable is a file's content as it may leave the machine. With nothing private, that is every byte as it is.
func shareable(tree *openspec.Tree, file string, data []byte) []byte {
	text := disk.Decode(data)
	if public := mapTexts(file, text, redactorFor(tree, file)); public != text {
		return disk.Encode(public, data)
	}
	return data
}
