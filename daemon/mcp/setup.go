package mcp

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
)

// edit is what one of a tool's files needs.
type edit struct {
	// files are the names that the tool accepts. The first that exists is edited, or else the first is made.
	files   []string
	rewrite rewrite
	// hides is a file that the tool reads only while this one is missing, so a new one imports it.
	hides string
}

// rewrite gives a file's text with what it lacked. Applied to its own result, it changes nothing.
type rewrite func(text string) (string, error)

// SetUp makes chat agents orchestrators of the project at root, and lists the
// files that it wrote. If any file is faulty, it writes none.
func SetUp(root string, tools ...Tool) (written []string, err error) {
	var edits []edit
	for _, tool := range tools {
		edits = append(edits, setUps[tool]...)
	}
	tree, err := openspec.Open(root)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	for _, e := range edits {
		if _, _, err := e.plan(tree, e.file(tree)); err != nil {
			return nil, err
		}
	}
	// Each is planned afresh, since an earlier edit may have reached the same file, perhaps through a link.
	for _, e := range edits {
		file := e.file(tree)
		old, data, err := e.plan(tree, file)
		if err == nil && bytes.Equal(old, data) {
			continue
		}
		if err == nil {
			err = tree.MakeDir(path.Dir(file))
		}
		if err == nil {
			err = tree.Swap(file, old, data)
		}
		if errors.Is(err, disk.ErrChanged) {
			err = diag.Error(diag.Changed, 0, err.Error(), "Run this again.").In(file)
		}
		if err != nil {
			return written, err
		}
		written = append(written, file)
	}
	return written, nil
}

func (e edit) file(tree *openspec.Tree) string {
	return e.files[max(slices.IndexFunc(e.files, tree.Exists), 0)]
}

func (e edit) plan(tree *openspec.Tree, file string) (old, data []byte, err error) {
	f, err := tree.Read(file, disk.MaxParsed)
	if err != nil {
		return nil, nil, err
	}
	text := f.Text()
	if spec.Misencoded(text) != nil || !bytes.Equal(disk.Encode(text, f.Data), f.Data) {
		return nil, nil, unusable(0, "this is not text in UTF-8, or in UTF-16 with a byte order mark").In(file)
	}
	if f.Data == nil && e.hides != "" && tree.Exists(e.hides) {
		text = "@" + e.hides + "\n"
	}
	if text, err = e.rewrite(text); err != nil {
		return nil, nil, diag.ProblemsOf(err)[0].In(file)
	}
	if f.Data == nil && text == "" {
		return nil, nil, nil
	}
	return f.Data, disk.Encode(text, f.Data), nil
}

func unusable(line int, message string) diag.Problem {
	return diag.Error(diag.ToolConfig, line, message, "Mend the file and run this again; nothing was written.")
}

// all applies rewrites in turn.
func all(rewrites ...rewrite) rewrite {
	return func(text string) (_ string, err error) {
		for _, r := range rewrites {
			if text, err = r(text); err != nil {
				return "", err
			}
		}
		return text, nil
	}
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// lineBreak is the one that ends the first line.
func lineBreak(text string) string {
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// ended gives the text with its last line complete.
func ended(text string) string {
	if strings.HasSuffix(cmp.Or(text, "\n"), "\n") {
		return text
	}
	return text + lineBreak(text)
}
