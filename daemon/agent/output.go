package agent

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Limits on a child's output.
const (
	mostLogged = 4 << 20 // from the start; the log gets the end as well
	mostKept   = 1 << 20 // of each stream's end, for the result
	mostOutput = 2 << 30
)

// output takes any amount from a child in a fixed amount of memory and disk.
type output struct {
	mu             sync.Mutex
	log            io.Writer
	total          int64
	flood          func()
	stdout, stderr tail
}

func newOutput(log io.Writer, flood func()) *output { return &output{log: log, flood: flood} }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (o *output) stream(end *tail, listener io.Writer) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if room := mostLogged - o.total; room > 0 {
			_, _ = o.log.Write(p[:min(int64(len(p)), room)]) // a full disk must not end the run
		}
		if o.total += int64(len(p)); o.total > mostOutput {
			o.flood()
		}
		end.add(p)
		if listener != nil {
			_, _ = listener.Write(p) // nor must anything that it makes of the output
		}
		return len(p), nil
	})
}

func (o *output) finish() {
	const shown = 64 << 10
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total > mostLogged {
		_, _ = fmt.Fprintf(o.log, "\n[specwatch: %d bytes in all; only the end follows]\n%s%s", o.total, Last(o.stdout.bytes(), shown), Last(o.stderr.bytes(), shown))
	}
}

// tail keeps the last mostKept bytes.
type tail struct{ data []byte }

func (t *tail) add(p []byte) {
	if len(t.data)+len(p) > 2*mostKept {
		t.data = t.data[:copy(t.data, Last(t.data, mostKept))]
	}
	t.data = append(t.data, p...)
}

func (t *tail) bytes() []byte { return Last(t.data, mostKept) }

// Last is the end of some output.
func Last(data []byte, most int) []byte { return data[max(0, len(data)-most):] }

// Printable is output without its colours and control characters.
func Printable(output []byte) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(string(output), "")))
}
