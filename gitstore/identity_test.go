package gitstore_test

import (
	"testing"

	"specwatch/gitstore"
)

func TestAnIdentityStaysInTheAuthorLine(t *testing.T) {
	for _, c := range []struct{ name, email, wantName, wantEmail string }{
		{"Ada Løvelace", "ada@example.com", "Ada Løvelace", "ada@example.com"},
		{"", "", gitstore.UnknownName, ""},
		{" <>\n", "<>", gitstore.UnknownName, ""},
		{"e <e@e> 1 +0000\nparent x", "e>\x00f\n", "e e@e 1 +0000 parent x", "e f"},
	} {
		got := gitstore.Identity{Name: c.name, Email: c.email}.Safe()
		if got.Name != c.wantName || got.Email != c.wantEmail {
			t.Errorf("%q and %q become %q", c.name, c.email, got)
		}
	}
}
