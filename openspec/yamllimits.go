package openspec

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"specwatch/openspec/diag"
)

// The library bounds its own work. These limits are for what it leaves open: it keeps
// a few hundred bytes for each value, and a Node follows aliases without its checks.
const (
	maxYAMLMarks    = 100_000 // characters that can begin a value
	maxYAMLValues   = 20_000
	maxYAMLDepth    = 64
	maxYAMLExpanded = 5 << 20 // bytes, with each alias written out
)

const tooManyValues = "the YAML has too many lines, keys and values"

func nestsTooDeep(line int) diag.Problems {
	return badYAML(line, fmt.Sprintf("the YAML nests more than %d deep", maxYAMLDepth), "Flatten it.")
}

// checkYAMLLength refuses text that would take too much memory to parse.
func checkYAMLLength(text string) diag.Problems {
	marks, line := 0, 1
	for i := range len(text) {
		if text[i] == '\n' {
			line++
		}
		if strings.IndexByte("\n[{,:-?", text[i]) >= 0 {
			marks++
		}
		if marks > maxYAMLMarks {
			return badYAML(line, tooManyValues, "Shorten it.")
		}
	}
	return nil
}

// yamlWalk counts what it has passed of a document.
type yamlWalk struct{ values, bytes int }

// checkYAMLTree refuses a document that is too large once its aliases are followed, or has a key twice.
func checkYAMLTree(root *yaml.Node) diag.Problems { return new(yamlWalk).visit(root, 0, nil) }

// visit walks a value. alias is the outermost one that has led to it, if any has.
func (w *yamlWalk) visit(node *yaml.Node, depth int, alias *yaml.Node) diag.Problems {
	w.values++
	w.bytes += len(node.Value)
	isTooLarge := w.values > maxYAMLValues || w.bytes > maxYAMLExpanded
	switch {
	case alias != nil && (isTooLarge || depth > maxYAMLDepth):
		return badYAML(alias.Line, "the YAML's aliases stand for too much", "Use fewer, and none inside its own anchor.")
	case isTooLarge:
		return badYAML(node.Line, tooManyValues, "Shorten it.")
	case depth > maxYAMLDepth:
		return nestsTooDeep(node.Line)
	case node.Kind == yaml.AliasNode && alias == nil:
		return w.visit(node.Alias, depth, node)
	case node.Kind == yaml.AliasNode:
		return w.visit(node.Alias, depth, alias)
	}
	keys := map[string]bool{}
	for i, child := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode
		if isKey && keys[child.Value] {
			return badYAML(child.Line, "the key "+diag.Quote(child.Value)+" is there twice", "Keep one of the two.")
		}
		keys[child.Value] = keys[child.Value] || isKey
		if problems := w.visit(child, depth+1, alias); problems != nil {
			return problems
		}
	}
	return nil
}
