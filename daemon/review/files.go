package review

import (
	"fmt"
	"html/template"
	"mime"
	"net/http"
	"net/url"
	"path"
	"strings"
	"unicode/utf8"

	"specwatch/daemon/change"
	"specwatch/daemon/query"
	"specwatch/daemon/review/markdown"
	"specwatch/openspec"
	"specwatch/phases"
)

// file is one of a change's texts.
type file struct {
	query.Document
	// Name is its path in the change's folder, and NotesTo the phase that gets the notes on it, if any does.
	Name    string
	NotesTo phases.ID
	IsOpen  bool
	// versioned, if set, completes the links to its images.
	versioned func(link string) string
	// rendered, if set, waits for the HTML that is being made beside the rest of the page.
	rendered func() template.HTML
}

func (c changePage) filesOf(phase phases.ID, areOpen bool) (files []file) {
	for _, document := range c.Documents {
		if document.Phase == phase {
			name := strings.TrimPrefix(document.Path, c.Dir+"/")
			f := file{Document: document, Name: name, NotesTo: c.revisedFor(phase), IsOpen: areOpen, versioned: c.versioned}
			f.rendered = change.InBackground(f.render)
			files = append(files, f)
		}
	}
	return files
}

// revisedFor is the phase that is sent back by a note on one of a phase's files. A file of no phase goes with the first that has one.
func (c changePage) revisedFor(phase phases.ID) phases.ID {
	if c.Status == nil {
		return ""
	}
	for _, document := range c.Documents {
		if phase == "" {
			phase = document.Phase
		}
	}
	if node, _ := c.Graph.Node(string(phase)); node.WorksOnCode() {
		return c.Graph.NodeOfKind(phases.Applying).ID
	}
	return phase
}

// HTML renders the file.
func (f file) HTML() template.HTML {
	if f.rendered != nil {
		return f.rendered()
	}
	return f.render()
}

func (f file) render() template.HTML {
	document := documentAt(f.Path, f.Text)
	document.Name, document.TakesNotes = f.Name, f.NotesTo != ""
	if image := document.Image; f.versioned != nil {
		document.Image = func(address string) string { return f.versioned(image(address)) }
	}
	if !openspec.IsMarkdown(f.Name) {
		return document.AsTyped()
	}
	return document.HTML()
}

// documentAt is a text whose links and images lead to what lies beside it.
func documentAt(file, text string) markdown.Document {
	beside := func(address string) string {
		if path.IsAbs(address) {
			return path.Clean(address)[1:]
		}
		return path.Join(path.Dir(file), address)
	}
	link := func(address string) string { return linkTo(beside(address)) }
	image := func(address string) string {
		if !isImage(address) || linkTo(beside(address)) == "" {
			return ""
		}
		return fileLink(beside(address))
	}
	return markdown.Document{Text: text, Link: link, Image: image}
}

// linkTo is where the page shows a file or folder of the project, or "" if it does not.
func linkTo(file string) string {
	isText := openspec.IsMarkdown(file) || path.Ext(file) == ""
	if domain, isSpec := strings.CutPrefix(file, openspec.SpecsDir+"/"); isSpec {
		if path.Base(file) != "spec.md" && path.Ext(file) != "" {
			return fileLink(file)
		}
		return "spec?domain=" + url.QueryEscape(strings.TrimSuffix(domain, "/spec.md"))
	}
	inChanges, isInChanges := strings.CutPrefix(file, openspec.ChangesDir+"/")
	switch {
	case !isInChanges:
		return ""
	case !isText:
		return fileLink(file)
	}
	name, inFolder, _ := strings.Cut(strings.TrimPrefix(inChanges, "archive/"), "/")
	return changeLink(openspec.Name(name)) + (&url.URL{Fragment: "file-" + inFolder}).String()
}

func fileLink(file string) string { return "file?path=" + url.QueryEscape(file) }

// attachment is a file that is kept with a change, but not read.
type attachment struct {
	Name, Link string
	IsImage    bool
}

// versioned makes the link to one of the change's attachments differ with each save, so that a browser loads it again.
func (c changePage) versioned(link string) string {
	for name, saved := range c.Attachments {
		if link == fileLink(c.Dir+"/"+name) {
			return fmt.Sprint(link, "&saved=", saved.UnixMilli())
		}
	}
	return link
}

var imageTypes = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif",
	".webp": "image/webp", ".avif": "image/avif", ".svg": "image/svg+xml",
}

func imageTypeOf(file string) string { return imageTypes[strings.ToLower(path.Ext(file))] }

func isImage(file string) bool { return imageTypeOf(file) != "" }

// attachment serves an image as one, any text as plain text, and the rest as a download. None can run a script or load anything.
func (s *Server) attachment(w http.ResponseWriter, r *http.Request) {
	file := r.URL.Query().Get("path")
	p, err := s.open(r)
	var data []byte
	if err == nil {
		data, err = p.Attachment(r.Context(), file)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	contentType, disposition := "application/octet-stream", "attachment"
	if isImage(file) {
		contentType, disposition = imageTypeOf(file), "inline"
	} else if utf8.Valid(data) && !strings.EqualFold(path.Ext(file), ".pdf") {
		contentType, disposition = plainText, "inline"
	}
	w.Header().Set(policyHeader, "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; frame-ancestors 'none'")
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": path.Base(file)}))
	_, _ = w.Write(data) // the reader may have left
}

const plainText = "text/plain; charset=utf-8"
