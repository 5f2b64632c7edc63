package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// cutMark ends a text that Engram has cut.
const cutMark = "[truncated]"

func partKey(key string, i int) string { return fmt.Sprintf("%s/part-%d", key, i+1) }
func partOf(key string) string         { return "[part of " + key + "]\n" }
func continuedIn(key string, i int) string {
	return "\n[continued in " + partKey(key, i) + "]"
}

// joined is a key's text from all its rows, and whether we have written each of them.
func (m *mirror) joined(key string) (text string, ours bool) {
	var whole strings.Builder
	ours = true
	for i, row := 1, m.remote[key]; ; i++ {
		content, more := strings.CutSuffix(strings.TrimPrefix(row.Content, partOf(key)), continuedIn(key, i))
		whole.WriteString(content)
		ours, row = ours && row.ours(), m.remote[partKey(key, i)]
		switch {
		case more && row.Key == "", !more && row.Key != "" && i > 1 && !ours: // a link of the chain is missing
			return whole.String() + cutMark, ours
		case !more:
			return whole.String(), ours
		}
	}
}

// saveText saves a text in as many rows as it takes, the first row last.
func (m *mirror) saveText(ctx context.Context, key, text string) error {
	// Engram would redact a private block only if one row held all of it.
	text = redact(text)
	const marks = 300 // room for the lines that join the rows
	var rows []string
	for len(text) > m.saved.Room-marks {
		cut := m.saved.Room - marks
		if line := strings.LastIndexByte(text[:cut], '\n'); line > cut/2 {
			cut = line
		}
		for !utf8.RuneStart(text[cut]) {
			cut--
		}
		rows, text = append(rows, text[:cut]), text[cut:]
	}
	rows = append(rows, text)
	for i, content := range slices.Backward(rows) {
		rowKey := key
		if i > 0 {
			rowKey, content = partKey(key, i), partOf(key)+content
		}
		if i < len(rows)-1 {
			content += continuedIn(key, i+1)
		}
		if old := m.remote[rowKey]; old.Content != content || !old.ours() {
			saved, err := m.client.save(ctx, shared, rowKey, content)
			if saved.Key == rowKey {
				m.remote[rowKey] = saved
			}
			if err != nil {
				return err
			}
		}
	}
	for i := len(rows); m.remote[partKey(key, i)].Key != ""; i++ {
		if err := m.drop(ctx, partKey(key, i)); err != nil {
			return err
		}
	}
	return nil
}

func (m *mirror) drop(ctx context.Context, key string) error {
	row := m.remote[key]
	delete(m.remote, key)
	return m.client.delete(ctx, row.ID)
}
