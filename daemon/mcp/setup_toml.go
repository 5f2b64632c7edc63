package mcp

import (
	"errors"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// withTable keeps a TOML table in a marked block. Once its owner has defined
// the table, or added to it or to the block, the file is left alone.
func withTable(name, entries string) rewrite {
	return func(text string) (string, error) {
		body := "[" + name + "]\n" + entries
		have, err := tomlKeys(text)
		if err != nil {
			return "", err
		}
		from, to, err := hashed.find(text)
		if err != nil {
			return "", err
		}
		ours, _ := tomlKeys(body) // it is a constant
		parent, _, _ := strings.Cut(name, ".")
		for _, k := range have {
			inBlock := from <= k.offset && k.offset < to
			switch {
			case inBlock && slices.ContainsFunc(ours, func(o tomlKey) bool { return o.path == k.path }):
			case inBlock || strings.HasPrefix(k.path+".", name+"."):
				return text, nil
			case k.path == parent && k.assigned:
				return "", unusable(lineAt(text, k.offset), parent+" is an inline table, which nothing can be added to; give each entry a ["+parent+".NAME] table")
			}
		}
		return hashed.with(body)(text)
	}
}

// tomlKey is a table's header, or a key that is assigned a value.
type tomlKey struct {
	path     string
	offset   int
	assigned bool
}

// tomlKeys reads a file's outline, with the offset of each key.
func tomlKeys(text string) (keys []tomlKey, err error) {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	table := ""
	for parser.NextExpression() {
		expression := parser.Expression()
		key := tomlKey{assigned: expression.Kind == unstable.KeyValue}
		var names []string
		for parts := expression.Key(); parts.Next(); {
			names = append(names, string(parts.Node().Data))
			key.offset = int(parts.Node().Raw.Offset)
		}
		key.path = strings.Join(names, ".")
		if key.assigned {
			key.path = table + key.path
		} else {
			table = key.path + "."
		}
		keys = append(keys, key)
	}
	if parser.Error() == nil {
		return keys, nil
	}
	// The decoder stops at the same place, and says which line that is.
	line := 1
	if failure, ok := errors.AsType[*toml.DecodeError](toml.Unmarshal([]byte(text), &struct{}{})); ok {
		line, _ = failure.Position()
	}
	return nil, unusable(line, "this is not valid TOML")
}
