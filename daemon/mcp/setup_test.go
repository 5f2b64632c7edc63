package mcp

import (
	"strings"
	"testing"

	"specwatch/openspec/diag"
)

// rewrites checks what each text becomes, or the start of its error, and that a second pass changes nothing.
func rewrites(t *testing.T, r rewrite, cases [][2]string) {
	t.Helper()
	for _, c := range cases {
		got, err := r(c[0])
		if want, fails := strings.CutPrefix(c[1], "! "); fails {
			if err == nil || !strings.HasPrefix(placed(err), want) {
				t.Errorf("%q gave %q and %v, want the error %q", c[0], got, err, want)
			}
		} else if again, _ := r(got); err != nil || got != c[1] || again != got {
			t.Errorf("%q gave\n%q (%v), then\n%q, want\n%q", c[0], got, err, again, c[1])
		}
	}
}

func placed(err error) string { return diag.ProblemsOf(err)[0].In("f").Error() }

func TestJSONKeepsItsLayout(t *testing.T) {
	rewrites(t, withJSON(`{"deny": ["x"]}`), [][2]string{
		{"", "{\n  \"deny\": [\n    \"x\"\n  ]\n}\n"},
		{"// nothing yet", "// nothing yet\n{\n  \"deny\": [\n    \"x\"\n  ]\n}\n"},
		{`{"a":1}`, `{"a":1, "deny": ["x"]}`},
		{`{ "deny": [ "y" ] } // end`, `{ "deny": [ "y", "x" ] } // end`},
		{`{"deny": ["\u0078"]}`, `{"deny": ["\u0078"]}`},
		{`{"deny": ["x"], "deny": ["y"]}`, `{"deny": ["x"], "deny": ["y", "x"]}`},
		{"{\r\n\t\"a\": 1 // one \r\n}", "{\r\n\t\"a\": 1, // one \r\n\t\"deny\": [\r\n\t\t\"x\"\r\n\t]\r\n}"},
		{"{\n    \"deny\": [\n        \"y\",\n    ],\n}\n", "{\n    \"deny\": [\n        \"y\",\n        \"x\",\n    ],\n}\n"},
		{"{\n \"deny\": [\n  // none\n ]\n}", "{\n \"deny\": [\n  // none\n  \"x\"\n ]\n}"},
		{"{\n\"deny\": \"y\"}", `! f:2: "deny" should be a list`},
		{"[]", "! f:1: the file should be an object"},
		{"{\n\"a\": 1\n\"b\": 2}", "! f:3: this is not valid JSON: invalid character"},
		{"{", "! f:1: this is not valid JSON"},
	})
}

func TestJSONKeepsWhatWasSet(t *testing.T) {
	const own = `{"mcpServers": {"specwatch": {"command": "./bin/specwatch"}}}`
	rewrites(t, register, [][2]string{{own, own}})

	for config, want := range map[string]string{
		`{"permission": "ask"}`:                           `{"permission": {"*": "ask", "edit*": `,
		`{"permission": {"bash": "deny", "*": "ask"}}`:    `{"permission": {"bash": "deny", "*": "ask", "edit*": `,
		`{"permissions": [{"action": "*"}]}`:              `{"permissions": [{"action": "*"}, {"action":"edit"`,
		`{"mcp": {"servers": {"other": {"type": "x"}}} }`: `{"mcp": {"servers": {"other": {"type": "x"}, "specwatch": `,
	} {
		got, err := setUps["opencode"][0].rewrite(config)
		if again, _ := setUps["opencode"][0].rewrite(got); err != nil || !strings.HasPrefix(got, want) || again != got {
			t.Errorf("%s gave %s (%v), then %s", config, got, err, again)
		}
	}
}

func TestMarkedBlock(t *testing.T) {
	rewrites(t, markers{"<", ">"}.with("new\n"), [][2]string{
		{"", "<\nnew\n>\n"},
		{"a\r\nb < >", "a\r\nb < >\r\n\r\n<\r\nnew\r\n>\r\n"},
		{"a\n< \nold\nolder\n>\nb", "a\n< \nnew\n>\nb"},
		{"<\n>", "<\nnew\n>"},
		{"a\n<\nb\n", "! f:2: this block has no >"},
		{">\n<\n", "! f:1: this marker is out of place"},
		{"<\n>\n<\n>\n", "! f:3: this marker is out of place"},
	})
}

func TestTOMLTable(t *testing.T) {
	block := func(body string) string { return hashed.begin + "\n" + body + hashed.end + "\n" }
	ours := block("[s.w]\nk = 1\n")
	cases := [][2]string{
		{"", ours},
		{block("[s.w]\nk = 0\n") + "[t]\n", ours + "[t]\n"},
		{"s = { a = 1 }\n", "! f:1: s is an inline table"},
		{"a = 1\nb = \"open\n", "! f:2: this is not valid TOML"},
		{"a = [\n1,\n", "! f:2: this is not valid TOML"},
		{"[a\n", "! f:1: this is not valid TOML"},
		{"a = 1\nwords\n", "! f:2: this is not valid TOML"},
	}
	for _, other := range []string{
		"[s.wide]\n# it's [s.w]\n", "[t]\ns.w = 1\n", "a = '''\n[s.w]\n'''\n", "a = \"\"\"\n[s.w]\\\"\"\"\n\"\"\"\n",
		"a = [\n  [\"s.w\"], # ]\n]\n[[b . 'c d']] # x\n",
	} {
		cases = append(cases, [2]string{other, other + "\n" + ours})
	}
	for _, owned := range []string{
		"[s.w]\r\nk = 2\r\n", "[ s . \"w\" ]", "[s]\nw = { k = 2 }\n", "s.w.k = 2\n",
		block("[s.w]\nk = 0\nenabled = false\n"), block("[s.w]\nk = 0\n[t]\n"), block("[s.w]\nk = 0\n") + "enabled = false\n",
	} {
		cases = append(cases, [2]string{owned, owned})
	}
	rewrites(t, withTable("s.w", "k = 1\n"), cases)
}
