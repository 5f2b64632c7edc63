package agent

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Permit is a command line that an agent may run, exactly as it is written. One that ends in " *" takes any further arguments.
type Permit string

// Validate is the permit that every agent has.
const Validate Permit = "specwatch validate *"

// Command gives the command line, and reports whether more arguments may follow.
func (p Permit) Command() (command string, takesMore bool) { return strings.CutSuffix(string(p), " *") }

// Permits are all that an agent has.
type Permits []Permit

// PermitsFor allows some command lines. Agents check a list or a pipeline part by part, so each part gets a permit too.
func PermitsFor(commands ...string) Permits {
	permits := Permits{Validate}
	for _, command := range commands {
		parts, _ := partsOf(command)
		for _, text := range append([]string{strings.TrimSpace(command)}, parts...) {
			if text != "" && !slices.Contains(permits, Permit(text)) {
				permits = append(permits, Permit(text))
			}
		}
	}
	return permits
}

// Cover reports whether a command line has a permit, or is a plain list or pipeline of commands that each have one.
func (ps Permits) Cover(command string) bool {
	if slices.Contains(ps, Permit(strings.TrimSpace(command))) {
		return true
	}
	parts, isPlain := partsOf(command)
	return isPlain && len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !ps.coverPart(part) })
}

func (ps Permits) coverPart(part string) bool {
	return slices.ContainsFunc(ps, func(p Permit) bool {
		command, takesMore := p.Command()
		return part == command || takesMore && strings.HasPrefix(part, command+" ")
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
