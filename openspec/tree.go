// Package openspec is the openspec/ tree on disk: its layout, config, changes,
// inbox and main specs, and the transaction that archives a change.
package openspec

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// The layout, relative to the project's root.
const (
	Dir        = "openspec"
	ConfigFile = Dir + "/config.yaml"
	// OtherConfigFile is read where there is no ConfigFile.
	OtherConfigFile = Dir + "/config.yml"
	InboxDir        = Dir + "/inbox"
	SpecsDir        = Dir + "/specs"
	SchemasDir      = Dir + "/schemas"
	ChangesDir      = Dir + "/changes"
	ArchiveDir      = ChangesDir + "/archive"
	// ArchiveClaimFile is there while the OpenSpec CLI archives a change.
	ArchiveClaimFile = ArchiveDir + "/.openspec-archive.lock"
)

// Files of a change.
const (
	IdeaFile          = "idea.md"
	ProposalFile      = "proposal.md"
	TasksFile         = "tasks.md"
	FixFile           = "fix.md"
	ProgressFile      = "apply-progress.md"
	VerifyReportFile  = "verify-report.md"
	ArchiveReportFile = "archive-report.md"
	ApprovalsFile     = "approvals.md"
	BaseFile          = ".base.json"
	EvidenceFile      = ".evidence.json"
	ReceiptFile       = ".merge.json"
	MetadataFile      = ".openspec.yaml"
)

// IsStandard reports whether a file, by its name, is one that the built-in workflow reads or writes.
func IsStandard(file string) bool {
	return slices.Contains([]string{
		IdeaFile, "exploration.md", "explore.md", ProposalFile, "spec.md", "design.md", TasksFile, ProgressFile,
		VerifyReportFile, ArchiveReportFile, ApprovalsFile, BaseFile, EvidenceFile, ReceiptFile, MetadataFile,
	}, path.Base(file))
}

// GeneratedFiles are those of a change that specwatch keeps up to date.
var GeneratedFiles = []string{ApprovalsFile, BaseFile, EvidenceFile}

// IsGenerated reports whether a file of a change is one of those.
func IsGenerated(file string) bool { return slices.Contains(GeneratedFiles, file) }

// Name is the name of a change's folder.
type Name string

// Dir is the change's folder.
func (n Name) Dir() string { return ChangesDir + "/" + string(n) }

// Path is a file of the change.
func (n Name) Path(file string) string { return n.Dir() + "/" + file }

// Valid reports whether a folder of this name under changes/ is a change.
func (n Name) Valid() bool {
	return n != "" && n != "archive" && n[0] != '.' && !strings.ContainsAny(string(n), "/\x00"+string(filepath.Separator))
}

// IsRoot reports whether a folder is a project's root.
func IsRoot(dir string) bool {
	for _, marker := range []string{ChangesDir, SpecsDir, ConfigFile, OtherConfigFile} {
		if _, err := os.Stat(filepath.Join(dir, marker)); err == nil {
			return true
		}
	}
	return false
}

// Tree is a project's folder, open for one operation.
type Tree struct {
	disk.Disk
	io.Closer
}

// Open confines all access to a folder.
func Open(dir string) (*Tree, error) {
	confined, closer, err := disk.Confined(dir)
	if err != nil {
		return nil, err
	}
	return &Tree{confined, closer}, nil
}

// Prepare makes the folders that are missing. Git does not show empty ones.
func (t *Tree) Prepare() error {
	for _, dir := range []string{InboxDir, SpecsDir, ChangesDir} {
		if err := t.MakeDir(dir); err != nil {
			return err
		}
	}
	return nil
}

// Changes lists the active changes.
func (t *Tree) Changes() ([]Name, error) { return t.folders(ChangesDir) }

// Archives lists the folders of archived changes, oldest day first.
func (t *Tree) Archives() ([]Name, error) { return t.folders(ArchiveDir) }

func (t *Tree) folders(dir string) ([]Name, error) {
	entries, err := t.List(dir)
	var names []Name
	for _, e := range entries {
		if name := Name(e.Name()); name.Valid() && t.isFolder(dir, e) {
			names = append(names, name)
		}
	}
	return names, err
}

// isFolder counts a link that cannot be followed, so that it is reported when it is read.
func (t *Tree) isFolder(dir string, e fs.DirEntry) bool {
	if e.Type()&fs.ModeSymlink == 0 {
		return e.IsDir()
	}
	info, err := t.Stat(path.Join(dir, e.Name()))
	return err == nil && info.IsDir() || err != nil && !disk.Absent(err)
}

// Has reports whether the change exists.
func (t *Tree) Has(name Name) bool {
	info, err := t.Stat(name.Dir())
	return name.Valid() && !disk.Absent(err) && (err != nil || info.IsDir())
}

// Litter reports whether a file is an editor's or the system's, not a person's.
func Litter(name string) bool {
	if IsGenerated(name) || name == ReceiptFile || name == MetadataFile {
		return false
	}
	for _, prefix := range []string{".", "#", "~$"} {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	for _, suffix := range []string{"~", ".tmp", ".swp", ".crdownload", ".part", ".kate-swp", "___jb_tmp___", "___jb_old___"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return name == "4913" || name == "Thumbs.db" || name == "desktop.ini" // vim probes a folder with 4913
}

// walk visits the files below dir, by their path from it. It does not enter links.
func (t *Tree) walk(dir string, visit func(file string, e fs.DirEntry)) (problems diag.Problems) {
	type listing struct {
		entries []fs.DirEntry
		err     error
	}
	list := func(sub string) (l listing) {
		l.entries, l.err = t.List(path.Join(dir, sub))
		l.entries = slices.DeleteFunc(l.entries, func(e fs.DirEntry) bool { return Litter(e.Name()) })
		return l
	}
	var enter func(sub string, l listing, depth int)
	enter = func(sub string, l listing, depth int) {
		if l.err != nil {
			problems = append(problems, disk.Unreadable(path.Join(dir, sub), l.err))
		}
		inner := Each(l.entries, func(e fs.DirEntry) listing {
			if !e.IsDir() || depth == disk.MaxDepth {
				return listing{}
			}
			return list(path.Join(sub, e.Name()))
		})
		for i, e := range l.entries {
			switch file := path.Join(sub, e.Name()); {
			case !e.IsDir(), e.Name() == MetadataFile: // reading that says what is wrong with it
				visit(file, e)
			case depth == disk.MaxDepth:
				problems = append(problems, diag.Error(diag.TooDeep, 0, fmt.Sprintf("folders nest more than %d deep", disk.MaxDepth), "Flatten them.").In(path.Join(dir, file)))
			default:
				enter(file, inner[i], depth+1)
			}
		}
	}
	enter("", list(""), 0)
	return problems
}

// Visit calls visit for each file below dir, and leaves it to Load to report what cannot be read.
func (t *Tree) Visit(dir string, visit func(file string, e fs.DirEntry)) { _ = t.walk(dir, visit) }

// Contents reads every file below dir that is within the limits.
func (t *Tree) Contents(dir string) map[string][]byte {
	contents := map[string][]byte{}
	t.Visit(dir, func(file string, _ fs.DirEntry) {
		if f, err := t.Read(path.Join(dir, file), limitFor(file)); err == nil && f.Data != nil {
			contents[file] = f.Data
		}
	})
	return contents
}

// parsed reports whether a file is one that is read, not just kept.
func parsed(file string) bool {
	return IsMarkdown(file) || IsGenerated(file) || file == MetadataFile
}

// IsMarkdown goes by a file's name.
func IsMarkdown(file string) bool { return strings.EqualFold(path.Ext(file), ".md") }

func limitFor(file string) int64 {
	if parsed(file) {
		return disk.MaxParsed
	}
	return disk.MaxAttachment
}

const otherVersionSuffix = ".other"

// OtherVersion names a version of a file that must not replace it. No phase takes it for an artifact.
func OtherVersion(file, tag string) string { return file + "." + tag + otherVersionSuffix }

// IsOtherVersion reports whether OtherVersion named a file.
func IsOtherVersion(file string) bool { return path.Ext(file) == otherVersionSuffix }
