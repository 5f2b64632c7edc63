package history

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// escapeMark opens a name that is stored percent-encoded.
const escapeMark = "%"

// reserved matches somewhat more than git fsck refuses or inspects, while
// common names such as .gitkeep and .github stay as they are.
var reserved = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)` +
		`^\.git($|[^a-z0-9]|modules|attributes)` +
		`|^(g[a-z0-9]{0,5})?~[1-9]` + // their short names on NTFS
		`|\\` + // a separator on NTFS, so any of them could follow
		`|^` + escapeMark)
})

func escape(name string) string {
	// HFS+ ignores invisible characters when it compares names.
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name)
	if reserved().MatchString(visible) {
		return escapeMark + url.PathEscape(name)
	}
	return name
}

func unescape(stored string) string {
	if encoded, ok := strings.CutPrefix(stored, escapeMark); ok {
		if name, err := url.PathUnescape(encoded); err == nil {
			return name
		}
	}
	return stored
}

// treeNames splits a path into the names that the trees store.
func treeNames(path string) ([]string, error) {
	names := strings.Split(path, "/")
	for i, name := range names {
		if name == "" || name == "." || name == ".." || strings.Contains(name, "\x00") {
			return nil, fmt.Errorf("%q is not a clean, relative path", path)
		}
		names[i] = escape(name)
	}
	return names, nil
}

func treeNamesOrRoot(path string) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	return treeNames(path)
}

// folderPath spells a folder without a final slash, and the root as "".
func folderPath(dir string) string {
	if dir == "." {
		return ""
	}
	return strings.TrimSuffix(dir, "/")
}
