package disk

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns UTF-8, or UTF-16 with a byte order mark, into text. Other
// bytes pass through unchanged, for spec.Misencoded to find.
func Decode(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data)) // neither decoder fails
	return text
}

var marked = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// Encode saves text the way that the original was saved.
func Encode(text string, original []byte) []byte {
	for mark, e := range marked {
		if bytes.HasPrefix(original, []byte(mark)) {
			data, _ := e.NewEncoder().Bytes([]byte(text)) // these encoders do not fail
			return data
		}
	}
	return []byte(text)
}
