package gitstore

import (
	"cmp"
	"strings"
)

// UnknownName stands for an author whose name cannot be found.
const UnknownName = "unknown"

// Identity is the author of a commit.
type Identity struct{ Name, Email string }

// Safe is the identity without what would break out of a commit's author line.
func (id Identity) Safe() Identity {
	brackets := strings.NewReplacer("<", "", ">", "")
	return Identity{
		Name:  cmp.Or(oneLine(brackets.Replace(id.Name)), UnknownName),
		Email: oneLine(brackets.Replace(id.Email)),
	}
}
