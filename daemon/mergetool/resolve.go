package mergetool

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/openspec/threeway"
)

// Outcome is what has become of git's conflicts. The paths are from the top of the work tree.
type Outcome struct {
	// Resolved are merged and staged.
	Resolved []string `json:"resolved"`
	// Left are the others, each with the reason.
	Left diag.Problems `json:"left"`
}

// Resolve merges each of our files that git has left in conflict, in the clone that holds dir.
func Resolve(ctx context.Context, dir string) (Outcome, error) {
	outcome := Outcome{Resolved: []string{}, Left: diag.Problems{}}
	c := clone.Find(dir)
	if c == nil {
		return outcome, notInGit()
	}
	conflicts, err := c.Conflicts(ctx)
	if err != nil {
		return outcome, err
	}
	folder, closer, err := disk.Confined(c.Top())
	if err != nil {
		return outcome, err
	}
	defer closer.Close()
	r := resolver{top: c.Top(), folder: folder}
	for _, conflict := range conflicts {
		why, err := r.resolve(ctx, conflict)
		if err != nil {
			return outcome, err
		}
		if why == "" {
			outcome.Resolved = append(outcome.Resolved, conflict.Path)
		} else {
			outcome.Left = append(outcome.Left, diag.Error(diag.ConflictMarker, 0, why, "Settle it, and run git add.").In(conflict.Path))
		}
	}
	return outcome, c.Stage(ctx, slices.Concat(outcome.Resolved, r.alsoWritten))
}

func notInGit() error { return diag.Error(diag.GitFailed, 0, "this folder is not in a git clone", "") }

type resolver struct {
	top    string
	folder disk.Disk
	// alsoWritten are files that were in no conflict, and have taken in one that was.
	alsoWritten []string
}

// resolve writes the merged file. It says why, if that still needs a person.
func (r *resolver) resolve(ctx context.Context, conflict clone.Conflict) (why string, err error) {
	if joinerFor(conflict.Path) == nil {
		return "this is not a file that specwatch merges", nil
	}
	if conflict.Ours == nil || conflict.Theirs == nil {
		return r.followArchive(ctx, conflict)
	}
	versions := threeway.Sides[[]byte]{Base: conflict.Base, Ours: conflict.Ours, Theirs: conflict.Theirs}
	saved, err := r.folder.Read(conflict.Path, disk.MaxAttachment)
	if err != nil {
		return "", err
	}
	merged, isClean, err := Merge(ctx, conflict.Path, versions)
	if err != nil {
		return "", err
	}
	isOurWork := spec.Normalize(saved.Text()) == spec.Normalize(disk.Decode(merged))
	if !isOurWork && isEdited(saved.Text(), versions) {
		return "this has been edited since git merged it, so it is left as it is", nil
	}
	// The work tree may have other line endings than the commits.
	text := strings.ReplaceAll(strings.ReplaceAll(disk.Decode(merged), "\r\n", "\n"), "\n", spec.LineEnding(saved.Text()))
	if err := r.folder.Swap(conflict.Path, saved.Data, disk.Encode(text, merged)); err != nil || isClean {
		return "", err
	}
	return "both sides have edited the same lines, and only those are marked", nil
}

// followArchive is for a generated file of a change that one side has archived, and in which the other has ticked a box.
func (r *resolver) followArchive(ctx context.Context, conflict clone.Conflict) (why string, err error) {
	const moved = "one side has deleted or moved this, and the other has not"
	root, inChanges, _ := strings.Cut(conflict.Path, openspec.ChangesDir+"/")
	name, file, _ := strings.Cut(inChanges, "/")
	if name == "archive" && conflict.Base == nil && openspec.IsGenerated(path.Base(file)) && r.folder.Exists(conflict.Path) {
		return "", nil // git has taken it along with its folder
	}
	tree := openspec.Tree{Disk: disk.At(filepath.Join(r.top, root))}
	archived, isArchived := tree.FindArchived(openspec.Name(name))
	if !isArchived || !openspec.IsGenerated(file) {
		return moved, nil
	}
	saved, err := r.folder.Read(conflict.Path, disk.MaxParsed)
	if err != nil {
		return "", err
	}
	target, err := r.folder.Read(root+archived.Archived(file), disk.MaxParsed)
	if err != nil || target.Data == nil {
		return moved, err
	}
	if file == openspec.ApprovalsFile && saved.Data != nil {
		merged, _, err := Merge(ctx, conflict.Path, threeway.Sides[[]byte]{Base: conflict.Base, Ours: target.Data, Theirs: saved.Data})
		if err != nil {
			return "", err
		}
		if err := r.folder.Swap(root+archived.Archived(file), target.Data, merged); err != nil {
			return "", err
		}
		r.alsoWritten = append(r.alsoWritten, root+archived.Archived(file))
	}
	err = r.folder.Swap(conflict.Path, saved.Data, nil)
	r.folder.Prune(path.Dir(conflict.Path))
	return "", err
}

var marker = spec.Pattern(`^([<|>]{7,}( |$)|={7,}$)`)

// isEdited reports whether a person has begun on a conflict: its markers are gone, or it has a line that no version has.
func isEdited(text string, versions threeway.Sides[[]byte]) bool {
	known := map[string]bool{"": true}
	for _, data := range [][]byte{versions.Base, versions.Ours, versions.Theirs} {
		for line := range spec.Split(disk.Decode(data)) {
			known[line.Text] = true
		}
	}
	hasMarkers := false
	for line := range spec.Split(text) {
		isMarker := marker().MatchString(line.Text)
		if !isMarker && !known[line.Text] {
			return true
		}
		hasMarkers = hasMarkers || isMarker
	}
	isAsGitLeftIt := text == disk.Decode(versions.Ours) && slices.Contains(versions.Ours, 0) // it takes UTF-16 for binary
	return !hasMarkers && !isAsGitLeftIt
}

// Drive is git's merge driver. It merges three files into ours, for the file of that name, and reports whether that is clean.
func Drive(ctx context.Context, name string, files threeway.Sides[string]) (isClean bool, err error) {
	versions := threeway.Map(files, func(file string) []byte {
		data, readErr := os.ReadFile(file)
		err = cmp.Or(err, readErr)
		return data
	})
	if err != nil {
		return false, err
	}
	merged, isClean, err := Merge(ctx, filepath.ToSlash(name), versions)
	if err != nil {
		return false, err
	}
	return isClean, os.WriteFile(files.Ours, merged, 0o600)
}

// driver leaves the merge to git where specwatch is not on PATH, or fails. git would else take our side, with no markers.
const driver = `specwatch mergetool --driver %O %A %B %P; status=$?; ` +
	`if [ $status -le 1 ]; then exit $status; fi; git merge-file -L ours -L base -L theirs %A %O %B`

const attributesFile = ".gitattributes"

// Register has git merge our files with the driver. It gives the file that it has written in the project, if any.
func Register(ctx context.Context, root string) (written []string, err error) {
	c := clone.Find(root)
	if c == nil {
		return nil, notInGit()
	}
	if err := c.SetMergeDriver(ctx, "specwatch", driver); err != nil {
		return nil, err
	}
	folder, closer, err := disk.Confined(root)
	if err != nil {
		return nil, err
	}
	defer closer.Close()
	saved, err := folder.Read(attributesFile, disk.MaxParsed)
	if err != nil {
		return nil, err
	}
	text := withAttributes(saved.Text())
	if text == saved.Text() {
		return nil, nil
	}
	return []string{attributesFile}, folder.Swap(attributesFile, saved.Data, disk.Encode(text, saved.Data))
}

func withAttributes(text string) string {
	patterns := []string{openspec.SpecsDir + "/**/spec.md"}
	for _, file := range append([]string{openspec.TasksFile, openspec.FixFile}, openspec.GeneratedFiles...) {
		patterns = append(patterns, openspec.ChangesDir+"/**/"+file)
	}
	ending := spec.LineEnding(text)
	for _, pattern := range patterns {
		line := pattern + " merge=specwatch"
		if strings.Contains(text, line) {
			continue
		}
		if text != "" && !strings.HasSuffix(text, "\n") {
			text += ending
		}
		text += line + ending
	}
	return text
}
