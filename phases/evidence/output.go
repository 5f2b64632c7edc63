package evidence

import (
	"bufio"
	"bytes"
	"io"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Output reads results from what a command prints, as it comes: go test -json or -v, cargo test, and TAP. One
// command may run several of them. Close ends it.
type Output struct {
	line   []byte
	goTest goReader
	cargo  cargoReader
	tap    tapReader
}

// maxLine is where a line is cut off. No line that tells of a result is as long.
const maxLine = 1 << 20

// Output begins to read one stream.
func (c *Collector) Output() *Output {
	return &Output{goTest: goReader{Collector: c}, cargo: cargoReader{Collector: c}, tap: tapReader{Collector: c}}
}

// Write takes any bytes, and never fails.
func (o *Output) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		part, after, endsLine := bytes.Cut(rest, []byte("\n"))
		o.line = append(o.line, part[:min(len(part), maxLine-len(o.line))]...)
		if endsLine {
			o.endLine()
		}
		rest = after
	}
	return len(data), nil
}

func (o *Output) endLine() {
	line := strings.TrimSuffix(string(o.line), "\r")
	o.line = o.line[:0]
	if o.goTest.readEvent(line) {
		return
	}
	if strings.Contains(line, "\x1b") {
		line = ansi.Strip(line)
	}
	o.goTest.readText(line)
	o.cargo.read(line)
	o.tap.read(line)
}

// Close takes in what is still open.
func (o *Output) Close() {
	o.endLine()
	o.goTest.close()
	o.cargo.close()
	o.tap.close()
}

// ReadFile reads a file of results: JUnit XML, jest's JSON, or saved output. What cannot be read gives a note.
func (c *Collector) ReadFile(name string, file io.Reader) {
	const enoughToTell = 2048
	text := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	start, _ := text.Peek(enoughToTell) // a shorter file is all there
	start = bytes.TrimSpace(start)
	var err error
	switch {
	case bytes.HasPrefix(start, []byte("<")):
		err = c.readJUnit(text)
	case bytes.HasPrefix(start, []byte("{")) && !bytes.Contains(start, []byte(`"Action"`)):
		err = c.readJest(text)
	default:
		before, runners := c.reported, len(c.results.Runners)
		output := c.Output()
		_, err = io.Copy(output, text)
		output.Close()
		if c.reported == before && len(c.results.Runners) == runners {
			c.NoteUnread(name + " is in no form that specwatch knows")
		}
	}
	if err != nil {
		c.NoteUnread(name + " could not be read to its end: " + shortName(err.Error()))
	}
}
