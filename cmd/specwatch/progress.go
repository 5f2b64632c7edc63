package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"specwatch/openspec/diag"

	"golang.org/x/term"
)

// progress shows on a terminal that a command is still at work, once that has
// taken a second. All output goes through it, so that its line is never in the way.
type progress struct {
	sync.Mutex
	since time.Time
	// count is the latest that the work has told of, and width that of the longest line drawn.
	count diag.Progress
	width int
	// shown is set while its line is on the screen, and midLine while another's is unfinished, as a question is.
	shown, midLine bool
}

// during shows the progress of what is done under the context that it gives, until stop is called.
func (p *progress) during(ctx context.Context, label string) (_ context.Context, stop func()) {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return ctx, func() {}
	}
	p.restart()
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for tick := time.Tick(time.Second / 8); ; {
			select {
			case <-tick:
				p.draw(label)
			case <-done:
				return
			}
		}
	})
	return diag.WithProgress(ctx, p.note), func() {
		close(done)
		drawing.Wait()
		p.restart()
	}
}

func (p *progress) note(count diag.Progress) {
	p.Lock()
	defer p.Unlock()
	p.count = count
}

func (p *progress) draw(label string) {
	p.Lock()
	defer p.Unlock()
	took := time.Since(p.since)
	if took < time.Second || p.midLine {
		return
	}
	line := fmt.Sprintf("%c %s: %d s", `|/-\`[took/(time.Second/8)%4], label, took/time.Second)
	if p.count.Things != "" {
		line += ", " + p.count.String()
	}
	p.shown, p.width = true, max(p.width, len(line))
	fmt.Fprintf(os.Stderr, "\r%-*s", p.width, line)
}

func (p *progress) erase() {
	if p.shown {
		fmt.Fprintf(os.Stderr, "\r%*s\r", p.width, "")
		p.shown = false
	}
}

// restart counts from now, at the start of a line.
func (p *progress) restart() {
	p.Lock()
	defer p.Unlock()
	p.erase()
	p.since, p.midLine = time.Now(), false
}

// around is a file that is written to past the progress line.
type around struct {
	*progress
	file io.Writer
}

func (a around) Write(text []byte) (int, error) {
	a.Lock()
	defer a.Unlock()
	if a.erase(); len(text) > 0 {
		a.midLine = text[len(text)-1] != '\n'
	}
	return a.file.Write(text)
}
