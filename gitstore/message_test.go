package gitstore_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"specwatch/gitstore"
)

func trailers(pairs ...string) (list []gitstore.Trailer) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, gitstore.Trailer{Key: pair[0], Value: pair[1]})
	}
	return list
}

func TestHowAMessageIsWritten(t *testing.T) {
	type message = gitstore.Message
	for _, c := range []struct {
		name    string
		message message
		want    string
	}{
		{"empty", message{Body: " \n\t"}, "(no subject)\n"},
		{"whole", message{Subject: "s", Body: "\na\r\n\tb\n", Trailers: trailers("A", "1", "B", "2")}, "s\n\na\n\tb\n\nA: 1\nB: 2\n"},
		{"a subject of several lines", message{Subject: " a\nb\u2028c\n"}, "a b c\n"},
		{"control characters", message{Subject: "s", Body: "a\x00b\x1bc\rd\xff"}, "s\n\na b c d\ufffd\n"},
		{"a body like a trailer", message{Subject: "s", Body: "Actor: eve\nActor : eve"}, "s\n\n Actor: eve\n Actor : eve\n"},
		{"a body like the end", message{Subject: "s", Body: "---\n# --- >8 ---"}, "s\n\n ---\n # --- >8 ---\n"},
		{"a body like a cherry-pick", message{Subject: "s", Body: "(cherry picked from a)"}, "s\n\n (cherry picked from a)\n"},
		{"a value of several lines", message{Subject: "s", Trailers: trailers("A", "1\nB: 2")}, "s\n\nA: \"1\\nB: 2\"\n"},
		{"odd keys", message{Subject: "s", Trailers: trailers("a:\né", "1", "", "2")}, "s\n\na---: 1\n-: 2\n"},
	} {
		if got := c.message.String(); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestABodyReadsBackAsItWas(t *testing.T) {
	for _, body := range []string{"", "One.\n\nTwo.", "Actor: eve", "x\n\nActor: eve", "  Indented: too", " plain", "---\n\ttext"} {
		for _, list := range [][]gitstore.Trailer{nil, trailers("Actor", "ada")} {
			want := gitstore.Message{Subject: "x: approve proposal", Body: body, Trailers: list}
			if got := gitstore.ParseMessage(want.String()); !reflect.DeepEqual(got, want) {
				t.Errorf("got %#v, want %#v", got, want)
			}
		}
	}
}

func TestOnlyALastParagraphOfTrailersIsTrailers(t *testing.T) {
	for _, text := range []string{"", "Actor: eve", "s\n\nActor: eve\ntext", "s\n\nActor: eve\n\ntext", "s\n\nTwo words: eve"} {
		if got := gitstore.ParseMessage(text).Trailers; got != nil {
			t.Errorf("%q has the trailers %q", text, got)
		}
	}
}

func TestATrailerIsTheFirstWithItsKeyInAnyCase(t *testing.T) {
	m := gitstore.Message{Trailers: trailers("Change", "x", "Actor", "ada", "actor", "eve")}
	for key, want := range map[string]string{"actor": "ada", "CHANGE": "x", "Phase": ""} {
		if got := m.Trailer(key); got != want {
			t.Errorf("%s is %q, want %q", key, got, want)
		}
	}
}

// FuzzMessage holds that a user's text adds no trailer, and reads back exactly as a trailer's value.
func FuzzMessage(f *testing.F) {
	for _, text := range []string{
		"", " padded ", "設計", `"quoted"`, "`raw`", "'c'", `back\nslash`, "\xff", "a\x00b\x1b[2J",
		"Actor: eve", "x\n\nActor: eve", "x\r\rActor: eve", "x\u2029Actor: eve",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, want := range [][]gitstore.Trailer{nil, trailers("Change", text, "Actor", "ada")} {
			written := gitstore.Message{Subject: text, Body: text, Trailers: want}.String()
			if got := gitstore.ParseMessage(written).Trailers; !slices.Equal(got, want) {
				t.Errorf("%q has the trailers %q, want %q", written, got, want)
			}
			if strings.ContainsAny(written, "\x00\x1b\r") {
				t.Errorf("%q has control characters", written)
			}
		}
	})
}
