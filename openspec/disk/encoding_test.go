package disk_test

import (
	"testing"

	"specwatch/openspec/disk"
)

func TestTextIsSavedInTheEncodingThatItWasReadIn(t *testing.T) {
	for _, c := range []struct{ name, data, text, added string }{
		{"empty", "", "", "!"},
		{"UTF-8", "é😀\r\n", "é😀\r\n", "!"},
		{"UTF-8 with a mark", "\xef\xbb\xbfé", "é", "!"},
		{"UTF-16LE", "\xff\xfe\xe9\x00\x3d\xd8\x00\xde", "é😀", "!\x00"},
		{"UTF-16BE", "\xfe\xff\x00\xe9\xd8\x3d\xde\x00", "é😀", "\x00!"},
		{"UTF-16 without a mark", "a\x00b\x00", "a\x00b\x00", "!"},
		{"Latin-1", "caf\xe9", "caf\xe9", "!"},
	} {
		file := disk.File{Data: []byte(c.data)}
		if file.Text() != c.text || file.Decoded().Text() != c.text {
			t.Errorf("%s is read as %q, want %q", c.name, file.Text(), c.text)
		}
		if got := string(disk.Encode(c.text+"!", file.Data)); got != c.data+c.added {
			t.Errorf("%s is saved as %q, want %q", c.name, got, c.data+c.added)
		}
	}
}
