package agent

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Permit is a command line that an agent may run, exactly as it is written or, if it TakesMore, with any further arguments.
type Permit struct {
	Command   string
	TakesMore bool
}

// Permits are all that an agent has.
type Permits []Permit

// PermitsFor allows specwatch validate, the project's trusted commands, and the user's own list. There, one that ends in " *" takes
// any further arguments. Agents check a list or a pipeline part by part, so each part of a trusted command gets a permit too.
func PermitsFor(trusted, allowed []string) Permits {
	permits := Permits{{"specwatch validate", true}}
	add := func(permit Permit) {
		if permit.Command != "" && !slices.Contains(permits, permit) {
			permits = append(permits, permit)
		}
	}
	for _, command := range trusted {
		add(Permit{Command: strings.TrimSpace(command)})
		parts, _ := partsOf(command)
		for _, part := range parts {
			add(Permit{Command: part})
		}
	}
	for _, entry := range allowed {
		command, takesMore := strings.CutSuffix(strings.TrimSpace(entry), " *")
		add(Permit{command, takesMore})
	}
	return permits
}

// Cover reports whether a command line has a permit, or is a plain list or pipeline of commands that each have one.
func (ps Permits) Cover(command string) bool {
	if slices.Contains(ps, Permit{Command: strings.TrimSpace(command)}) {
		return true
	}
	parts, isPlain := partsOf(command)
	return isPlain && len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !ps.coverPart(part) })
}

func (ps Permits) coverPart(part string) bool {
	return slices.ContainsFunc(ps, func(p Permit) bool {
		return part == p.Command || p.TakesMore && strings.HasPrefix(part, p.Command+" ")
	})
}

// partsOf lists the simple commands of a command line. It is plain if it expands nothing, and redirects nothing but 2>&1.
func partsOf(command string) (parts []string, isPlain bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, false
	}
	source := func(node syntax.Node) string { return command[node.Pos().Offset():node.End().Offset()] }
	isPlain = true
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			parts = append(parts, source(node))
		case *syntax.Redirect:
			isPlain = isPlain && source(node) == "2>&1"
		case *syntax.Stmt:
			isPlain = isPlain && !node.Background && !node.Coprocess
		case nil, *syntax.File, *syntax.BinaryCmd, *syntax.Subshell, *syntax.Assign, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		default:
			isPlain = false
		}
		return true
	})
	return parts, isPlain
}
