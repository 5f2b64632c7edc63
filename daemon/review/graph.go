package review

import (
	"fmt"
	"slices"

	"specwatch/openspec/diag"
	"specwatch/phases"
)

// picture is a phase graph laid out for SVG.
type picture struct {
	Width, Height int
	Nodes         []node
	Edges         []string // paths
}

type node struct {
	X, Y  int
	Label string
	State phases.State
}

// The size of a node, which the template draws, and the room that it takes.
const (
	nodeWidth, nodeHeight = 104, 42
	gap                   = 26
)

// draw puts each phase one layer after the last of those that it needs.
func draw(g phases.Graph, states map[phases.ID]phases.State) (p picture) {
	depth, widest := map[phases.ID]int{}, 0
	var layers [][]phases.ID
	for _, n := range g.Nodes {
		for _, need := range n.Needs {
			depth[n.ID] = max(depth[n.ID], depth[need]+1)
		}
		if depth[n.ID] == len(layers) {
			layers = append(layers, nil)
		}
		layers[depth[n.ID]] = append(layers[depth[n.ID]], n.ID)
		widest = max(widest, len(layers[depth[n.ID]]))
	}
	corner := func(id phases.ID) (x, y int) {
		layer := layers[depth[id]]
		// In half steps, so that a layer can be centred.
		x, y = 2*depth[id], 2*slices.Index(layer, id)+widest-len(layer)
		return 1 + x*(nodeWidth+gap)/2, 1 + y*(nodeHeight+gap/2)/2
	}
	for _, n := range g.Nodes {
		x, y := corner(n.ID)
		p.Nodes = append(p.Nodes, node{x, y, diag.Shorten(string(n.ID), 13), states[n.ID]})
		p.Width, p.Height = max(p.Width, x+nodeWidth+1), max(p.Height, y+nodeHeight+1)
		for _, need := range n.Needs {
			if implied(g, n, need) {
				continue
			}
			fromX, fromY := corner(need)
			p.Edges = append(p.Edges, fmt.Sprintf("M%d %dH%dV%dH%d", fromX+nodeWidth, fromY+nodeHeight/2, x-gap/2, y+nodeHeight/2, x))
		}
	}
	return p
}

// implied reports whether a need follows from another of the node's needs, and so takes no line.
func implied(g phases.Graph, n phases.Node, need phases.ID) bool {
	return slices.ContainsFunc(n.Needs, func(other phases.ID) bool {
		return slices.ContainsFunc(g.Before(other), func(before phases.Node) bool { return before.ID == need })
	})
}
