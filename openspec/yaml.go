package openspec

import (
	"errors"
	"io"
	"iter"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"specwatch/openspec/diag"
	"specwatch/openspec/spec"
)

// ParseYAML reads a document of any shape, or says on which line it cannot.
func ParseYAML(text string) (Node, diag.Problems) {
	if problems := spec.Misencoded(text); problems != nil {
		return Node{}, problems
	}
	if problems := checkYAMLLength(text); problems != nil {
		return Node{}, problems
	}
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(withPlainSpaces(text)))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		return Node{}, invalidYAML(err)
	}
	if decoder.Decode(&second) == nil && nodeOf(second.Content[0]).exists() {
		return Node{}, badYAML(second.Line, `a line of "---" ends the settings here, and more follow`, "Take that line out.")
	}
	if len(document.Content) == 0 {
		return Node{}, nil
	}
	root := document.Content[0]
	if problems := checkYAMLTree(root); problems != nil {
		return Node{}, problems
	}
	return nodeOf(root), nil
}

// pastedSpaces are those that a web page or an input method leaves where YAML needs plain ones: in the indentation, and after a key.
var pastedSpaces = spec.Pattern(`(?m)^\x{3000}+|^[ \x{a0}]*(?:-\x{a0}|[\w-]+:\x{a0})?`)

func withPlainSpaces(text string) string {
	if !strings.ContainsAny(text, "\u00a0\u3000") {
		return text
	}
	return pastedSpaces().ReplaceAllStringFunc(text, strings.NewReplacer("\u00a0", " ", "\u3000", "  ").Replace)
}

// ReadYAML decodes text into a struct, and ignores the keys that it has no field for.
func ReadYAML[T any](text string, into *T) diag.Problems {
	root, problems := ParseYAML(text)
	if root.value == nil {
		return problems
	}
	return invalidYAML(root.value.Decode(into))
}

// ReadYAMLStrictly is ReadYAML for a file that is ours alone, in which an unknown key is a mistake.
func ReadYAMLStrictly[T any](text string, into *T) diag.Problems {
	if _, problems := ParseYAML(text); problems != nil {
		return problems
	}
	decoder := yaml.NewDecoder(strings.NewReader(withPlainSpaces(text)))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); !errors.Is(err, io.EOF) {
		return invalidYAML(err)
	}
	return nil
}

var (
	// The library has the line only in its message.
	yamlMessage = spec.Pattern(`^yaml: (?:unmarshal errors:\s+)?(?:line (\d+): )?(.*)`)
	// goType is the part of such a message that names a type of ours, which tells a user nothing.
	goType = spec.Pattern(` in type \S+.*$| into \S+$`)
)

func invalidYAML(err error) diag.Problems {
	if err == nil {
		return nil
	}
	line, message := 1, err.Error()
	if match := yamlMessage().FindStringSubmatch(message); match != nil {
		number, _ := strconv.Atoi(match[1]) // a message with no line is about the first
		line, message = max(number, 1), goType().ReplaceAllString(match[2], " here")
	}
	if strings.HasPrefix(message, "exceeded max depth") {
		return nestsTooDeep(line)
	}
	return badYAML(line, "invalid YAML: "+diag.Shorten(message, 200),
		"Check that the keys are indented evenly and with no tabs, and put quotes around text with a colon or a leading symbol.")
}

func badYAML(line int, message, fix string) diag.Problems {
	return diag.Problems{diag.Error(diag.BadYAML, line, message, fix)}
}

// Node is a YAML value that may be missing or of any shape: config.yaml is
// shared with tools that put their own things in it.
type Node struct{ value *yaml.Node }

// nodeOf follows an alias, and takes null for no value.
func nodeOf(value *yaml.Node) Node {
	if value.Kind == yaml.AliasNode {
		value = value.Alias
	}
	if value.Tag == "!!null" {
		return Node{}
	}
	return Node{value}
}

func (n Node) is(kind yaml.Kind) bool { return n.value != nil && n.value.Kind == kind }

func (n Node) exists() bool    { return n.value != nil }
func (n Node) isScalar() bool  { return n.is(yaml.ScalarNode) }
func (n Node) isMapping() bool { return n.is(yaml.MappingNode) }

func (n Node) line() int {
	if n.value == nil {
		return 0
	}
	return n.value.Line
}

// entries yields a mapping's keys and values.
func (n Node) entries() iter.Seq2[Node, Node] {
	return func(yield func(Node, Node) bool) {
		for i := 0; n.isMapping() && i < len(n.value.Content); i += 2 {
			if !yield(nodeOf(n.value.Content[i]), nodeOf(n.value.Content[i+1])) {
				return
			}
		}
	}
}

// At is the value under a path of keys.
func (n Node) At(keys ...string) Node {
	for _, key := range keys {
		found := Node{}
		for k, value := range n.entries() {
			if k.Text() == key {
				found = value
			}
		}
		n = found
	}
	return n
}

// Items is a list's values, or the value itself where it is no list.
func (n Node) Items() []Node {
	if !n.exists() {
		return nil
	}
	if !n.is(yaml.SequenceNode) {
		return []Node{n}
	}
	var items []Node
	for _, item := range n.value.Content {
		items = append(items, nodeOf(item))
	}
	return items
}

// Text is a scalar's value, or anything else as YAML.
func (n Node) Text() string {
	if !n.exists() {
		return ""
	}
	if n.isScalar() {
		return strings.TrimSpace(n.value.Value)
	}
	text, _ := yaml.Marshal(n.value) // what has been parsed can be written
	return strings.TrimSpace(string(text))
}

func (n Node) isOn() bool {
	text := strings.ToLower(n.Text())
	return text == "true" || text == "yes" || text == "on"
}
