package review

import (
	"io"
	"net/http"
	"os"
	"strconv"
	"unicode/utf8"

	"specwatch/daemon/agent"
	"specwatch/openspec/spec"
)

// logPiece is the most of a log that one reply has.
const logPiece = 1 << 20

// log serves a run's log from the byte that "from" names. Its headers say where the next piece starts, and whether it is there yet.
func (s *Server) log(w http.ResponseWriter, r *http.Request) {
	p, err := s.open(r)
	var file *os.File
	if err == nil {
		file, err = p.Paths().OpenLog(r.URL.Query().Get("file"))
	}
	if err != nil {
		http.Error(w, "There is no such log: its run has not begun, or newer logs have taken its place.", http.StatusNotFound)
		return
	}
	defer file.Close()
	from, _ := strconv.ParseInt(r.URL.Query().Get("from"), 10, 64) // anything else stands for the start
	piece, err := io.ReadAll(io.NewSectionReader(file, from, logPiece))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	w.Header().Set("Specwatch-More", strconv.FormatBool(len(piece) == logPiece))
	piece = withoutBrokenEnd(piece)
	w.Header().Set("Specwatch-Next", strconv.FormatInt(from+int64(len(piece)), 10))
	w.Header().Set("Content-Type", plainText)
	_, _ = io.WriteString(w, agent.Printable(piece)) // the reader may have left
}

// withoutBrokenEnd leaves for the next piece a character or a colour code that has only begun.
func withoutBrokenEnd(piece []byte) []byte {
	if broken := brokenCode().FindIndex(piece[max(0, len(piece)-32):]); broken != nil {
		return piece[:len(piece)-(broken[1]-broken[0])]
	}
	for start := len(piece) - 1; start >= max(0, len(piece)-utf8.UTFMax); start-- {
		if utf8.RuneStart(piece[start]) && !utf8.FullRune(piece[start:]) {
			return piece[:start]
		}
	}
	return piece
}

var brokenCode = spec.Pattern(`\x1b(\[[0-9;]*)?$`)
