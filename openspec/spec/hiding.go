package spec

import (
	"strings"

	"specwatch/openspec/diag"
)

// hiding follows an open fence or comment.
type hiding struct {
	opening Line
	end     int    // where the content before it ended
	hidden  string // the first heading inside
	// overran is set when, after a heading, the same kind of fence or comment
	// opens again: the end that is found later belongs to that one.
	overran bool
}

func (h *hiding) see(line Line) {
	if line.Opens {
		return
	}
	if level, title := heading(line.Text); h.hidden == "" && level > 1 {
		// In a shell sample "## note" is a comment, so it takes a heading with a meaning.
		if classify(level, title).Kind != Other {
			h.hidden = title
		}
	}
	if h.hidden == "" || h.overran {
		return
	}
	if line.Zone == Comment {
		h.overran = strings.HasPrefix(strings.TrimSpace(line.Text), "<!--")
	} else if inner := fenceOf(line.Text); inner.info != "" && inner.mark == fenceOf(h.opening.Text).mark {
		h.overran = h.opening.Language() != "markdown" && h.opening.Language() != "md"
	}
}

func (h *hiding) problem() diag.Problem {
	if h.opening.Zone == Comment {
		return diag.Error(diag.UnclosedComment, h.opening.Number, "this comment is never closed and hides "+diag.Quote(h.hidden), "Close it with -->.")
	}
	return diag.Error(diag.UnclosedFence, h.opening.Number, "this code fence is never closed and hides "+diag.Quote(h.hidden),
		"Close it with "+fenceOf(h.opening.Text).mark+".")
}
