package store

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases/approvals"
)

// artifacts are Agent Teams Lite's names for a change's files.
var artifacts = [][2]string{
	{"explore", "exploration.md"}, {"proposal", openspec.ProposalFile}, {deltas, "spec.md"}, {"design", "design.md"}, {"tasks", openspec.TasksFile},
	{"apply-progress", openspec.ProgressFile}, {"verify-report", openspec.VerifyReportFile}, {archiveReport, openspec.ArchiveReportFile},
}

const (
	deltas        = "spec"
	archiveReport = "archive-report"
	stateKey      = "state"
)

// topic is one key, and the file that it stands for. A change's deltas share one key.
type topic struct {
	key      string
	dir      string
	file     string // in dir
	isDeltas bool
	// sealed is set in the archive, which is saved but never edited.
	sealed bool
}

// keyPart is a name as Engram will keep it: lower case, without spaces, and
// short enough that the key is not cut at 120 bytes.
func keyPart(name string) string {
	part := strings.Join(strings.Fields(strings.ToLower(name)), "-")
	const longest = 80
	if len(part) > longest {
		return strings.ToValidUTF8(part[:longest-13], "") + "-" + string(spec.DigestOf(name))
	}
	return part
}

func changeKey(name openspec.Name, artifact string) string {
	return "sdd/" + keyPart(string(name)) + "/" + artifact
}

func topicsOf(name openspec.Name, dir string) (topics []topic) {
	for _, a := range artifacts {
		topics = append(topics, topic{key: changeKey(name, a[0]), dir: dir, file: a[1], isDeltas: a[0] == deltas, sealed: path.Dir(dir) == openspec.ArchiveDir})
	}
	return topics
}

// topics lists those of the tree, and those of the changes that only Engram has so far.
func (m *mirror) topics() (topics []topic) {
	names, _ := m.Tree.Changes() // a folder that cannot be listed is reported by status
	known := map[string]bool{}
	for _, name := range names {
		// Two names may differ only in what Engram does not keep.
		keyed := name
		if known[keyPart(string(name))] {
			keyed += "-" + openspec.Name(spec.DigestOf(name))
		}
		known[keyPart(string(keyed))], topics = true, append(topics, topicsOf(keyed, name.Dir())...)
	}
	for key := range m.remote {
		parts := strings.Split(key, "/")
		if len(parts) != 3 || parts[0] != "sdd" || known[parts[1]] || !m.isNews(key) || m.predatesArchive(key) {
			continue
		}
		if name := openspec.Name(parts[1]); name.Valid() && string(name) == approvals.OneLine(string(name)) && keyPart(parts[1]) == parts[1] {
			known[parts[1]], topics = true, append(topics, topicsOf(name, name.Dir())...)
		}
	}
	// A change that was active at the last sync may have been archived since.
	var archived []openspec.Name
	for key, entry := range m.saved.Topics {
		if entry.Change == "" || known[keyPart(string(entry.Change))] || !strings.HasPrefix(key, "sdd/") {
			continue
		}
		if known[keyPart(string(entry.Change))] = true; archived == nil {
			archived, _ = m.Tree.Archives()
		}
		for _, folder := range slices.Backward(archived) {
			if _, name := openspec.SplitDate(folder); name == entry.Change || folder == entry.Change {
				topics = append(topics, topicsOf(entry.Change, openspec.ArchiveDir+"/"+string(folder))...)
				break
			}
		}
	}
	if m.keepsCopies {
		for _, domain := range m.Tree.Specs().Domains() {
			topics = append(topics, topic{key: "specs/" + keyPart(string(domain)), dir: path.Dir(openspec.SpecFile(domain)), file: "spec.md"})
		}
	}
	slices.SortFunc(topics, func(a, b topic) int { return strings.Compare(a.key, b.key) })
	return topics
}

// change is the active change that the topic belongs to, if any.
func (t topic) change() openspec.Name {
	if dir, name := path.Split(t.dir); dir == openspec.ChangesDir+"/" {
		return openspec.Name(name)
	}
	return ""
}

func (t topic) files(tree *openspec.Tree) []string {
	if other := t.dir + "/explore.md"; t.file == "exploration.md" && tree.Exists(other) && !tree.Exists(t.dir+"/"+t.file) {
		return []string{other}
	}
	var files []string
	if t.isDeltas {
		for _, source := range tree.Deltas(t.dir, openspec.Among{}) {
			files = append(files, source.File)
		}
	}
	if files == nil {
		return []string{t.dir + "/" + t.file}
	}
	return files
}

const fileMark = "<!-- file: "

// read gives the topic's text; "" where there is none. Deltas are joined, each under a mark with its path.
func (t topic) read(tree *openspec.Tree) string {
	var texts []string
	for _, file := range t.files(tree) {
		f, _ := tree.Read(file, disk.MaxParsed) // one that cannot be read is reported by status
		if text := spec.Normalize(strings.ToValidUTF8(f.Text(), "\ufffd")); text != "" && t.isDeltas && path.Dir(file) != t.dir {
			texts = append(texts, fileMark+strings.TrimPrefix(file, t.dir+"/")+" -->\n"+text)
		} else if text != "" {
			texts = append(texts, text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// split sorts a text into the topic's files. It is false where the deltas cannot be told apart.
func (t topic) split(tree *openspec.Tree, text string) (map[string]string, bool) {
	files := t.files(tree)
	if !t.isDeltas || !strings.HasPrefix(text, fileMark) {
		return map[string]string{files[0]: text}, len(files) == 1 && (!t.isDeltas || path.Dir(files[0]) == t.dir || fitsDomain(text, files[0]))
	}
	texts := map[string]string{}
	for part := range strings.SplitSeq(strings.TrimPrefix(text, fileMark), "\n"+fileMark) {
		file, body, _ := strings.Cut(part, " -->")
		if !fs.ValidPath(file) || !strings.HasPrefix(file, "specs/") || path.Ext(file) != ".md" || strings.Contains(file, "/.") {
			return nil, false
		}
		texts[t.dir+"/"+file] = strings.TrimSpace(body)
	}
	return texts, !slices.ContainsFunc(files, func(file string) bool { return texts[file] == "" && tree.Exists(file) })
}

// fitsDomain reports whether a text with no marks is for the one domain that the change has a delta for.
func fitsDomain(text, file string) bool {
	found := spec.ParseDeltas(text)
	return len(found) == 1 && (!found[0].Announced || strings.Contains(spec.Slug(file), found[0].Subject))
}
