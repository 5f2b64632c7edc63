package mcp

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"specwatch/openspec/diag"

	"github.com/tailscale/hujson"
)

// withJSON adds the members and elements of wanted that a file lacks. It only
// ever inserts, so comments, layout and every value that was set survive.
func withJSON(wanted string) rewrite {
	return func(text string) (string, error) {
		want, err := parseJSON(wanted)
		if err != nil {
			return "", err
		}
		if _, err := parseJSON(text + "\n{}"); err == nil { // there are only blanks and comments
			text = ended(text) + "{}" + lineBreak(text)
		}
		for {
			have, err := parseJSON(text)
			if err != nil {
				return "", err
			}
			more, err := addFirst(text, "the file", have, want)
			if err != nil || more == text {
				return text, err
			}
			text = more
		}
	}
}

// where chooses a rewrite by whether a JSON pointer leads anywhere.
func where(pointer string, found, otherwise rewrite) rewrite {
	return func(text string) (string, error) {
		if lookUp(text, pointer) != nil {
			return found(text)
		}
		if _, err := withJSON("{}")(text); err != nil {
			return "", err // what cannot be read may well have it
		}
		return otherwise(text)
	}
}

// withoutElement takes a string out of a list, and the list away if that was all that it had.
func withoutElement(pointer, element string) rewrite {
	return func(text string) (string, error) {
		found := lookUp(text, pointer)
		if found == nil || found.Value.Kind() != '[' {
			return text, nil
		}
		elements := found.Value.(*hujson.Array).Elements
		i := slices.IndexFunc(elements, func(v hujson.Value) bool {
			literal, isLiteral := v.Value.(hujson.Literal)
			return isLiteral && literal.String() == element
		})
		if i < 0 {
			return text, nil
		}
		removed := pointer
		if len(elements) > 1 {
			removed = fmt.Sprint(pointer, "/", i)
		}
		whole, _ := parseJSON(text) // lookUp has just read it
		err := whole.Patch(fmt.Appendf(nil, `[{"op": "remove", "path": %q}]`, removed))
		return strings.TrimSuffix(whole.String(), "\n"), err
	}
}

// spelledOut turns a lone "ask" into {"*": "ask"}, which means the same and has room for more.
func spelledOut(pointer string) rewrite {
	return func(text string) (string, error) {
		if v := lookUp(text, pointer); v != nil && v.Value.Kind() == '"' {
			text = text[:v.StartOffset] + `{"*": ` + text[v.StartOffset:v.EndOffset] + "}" + text[v.EndOffset:]
		}
		return text, nil
	}
}

func lookUp(text, pointer string) *hujson.Value {
	v, err := parseJSON(text)
	if err != nil {
		return nil // withJSON reports it
	}
	return v.Find(pointer)
}

func parseJSON(text string) (hujson.Value, error) {
	v, err := hujson.Parse([]byte(text + "\n")) // it needs one after a last comment
	if err != nil {
		var line int
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &line) // without one, the whole file is named
		_, reason, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ": ")
		return v, unusable(min(line, lineAt(text, len(text))), "this is not valid JSON: "+reason)
	}
	return v, nil
}

// addFirst inserts the first thing in want that have lacks.
func addFirst(text, name string, have, want hujson.Value) (string, error) {
	switch wanted := want.Value.(type) {
	case *hujson.Array:
		array, ok := have.Value.(*hujson.Array)
		if !ok {
			return "", unusable(lineAt(text, have.StartOffset), name+" should be a list")
		}
		for _, element := range wanted.Elements {
			if !slices.ContainsFunc(array.Elements, func(e hujson.Value) bool { return reflect.DeepEqual(meaning(e), meaning(element)) }) {
				return insert(text, have, "", element), nil
			}
		}
	case *hujson.Object:
		object, ok := have.Value.(*hujson.Object)
		if !ok {
			return "", unusable(lineAt(text, have.StartOffset), name+" should be an object")
		}
		for _, m := range wanted.Members {
			value := member(object, key(m))
			if value == nil {
				return insert(text, have, minimal(m.Name)+": ", m.Value), nil
			} else if key(m) == "specwatch" {
				continue // a server of our name is as its owner wants it
			}
			if more, err := addFirst(text, diag.Quote(key(m)), *value, m.Value); err != nil || more != text {
				return more, err
			}
		}
	}
	return text, nil
}

func key(m hujson.ObjectMember) string { return m.Name.Value.(hujson.Literal).String() }

// member takes the last of two with one name, as the tools do.
func member(object *hujson.Object, name string) *hujson.Value {
	for _, m := range slices.Backward(object.Members) {
		if key(m) == name {
			return &m.Value
		}
	}
	return nil
}

func minimal(v hujson.Value) string {
	v = v.Clone()
	v.Minimize()
	return v.String()
}

// meaning is the same however a value's keys are ordered and its strings escaped.
func meaning(v hujson.Value) (decoded any) {
	_ = json.Unmarshal([]byte(minimal(v)), &decoded) // it has been parsed
	return decoded
}
