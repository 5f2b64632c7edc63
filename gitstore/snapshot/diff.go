package snapshot

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// Entry is a file as a tree has it: its mode, a space and its hash. "" stands for no file.
type Entry string

const (
	noMode        = "000000"
	submoduleMode = "160000"
)

func entryOf(mode, hash string) Entry {
	if mode == noMode {
		return ""
	}
	return Entry(mode + " " + hash)
}

// Mode says whether the file is a plain one, a program, a link or a submodule.
func (e Entry) Mode() string {
	mode, _, _ := strings.Cut(string(e), " ")
	return mode
}

// Difference is a file that two trees do not share. A binary one has no lines.
type Difference struct {
	Path           string
	Before, After  Entry
	Added, Removed int
}

// Diff compares two trees.
func (r *Repo) Diff(ctx context.Context, from, to Tree) ([]Difference, error) {
	if from == to {
		return nil, nil
	}
	records, err := r.diffTree(ctx, from, to, "-z", "--no-renames", "--no-abbrev", "--raw", "--numstat").Records()
	if err != nil {
		return nil, err
	}
	// Each file has two records of its modes, hashes and path, and after all those, one of its counts.
	count := len(records) / 3
	differences := make([]Difference, count)
	for i := range differences {
		raw := strings.Fields(strings.TrimPrefix(records[2*i], ":"))
		counts := strings.SplitN(records[2*count+i], "\t", 3)
		added, _ := strconv.Atoi(counts[0]) // "-" for a binary file
		removed, _ := strconv.Atoi(counts[1])
		differences[i] = Difference{records[2*i+1], entryOf(raw[0], raw[2]), entryOf(raw[1], raw[3]), added, removed}
	}
	return differences, nil
}

func (r *Repo) diffTree(ctx context.Context, from, to Tree, options ...string) gitcmd.Command {
	return r.onObjects(ctx, "diff-tree", slices.Concat([]string{"-r"}, options, []string{string(from), string(to), "--"})...)
}

// PathsOf lists the files of some differences.
func PathsOf(differences []Difference) (paths []string) {
	for _, d := range differences {
		paths = append(paths, d.Path)
	}
	return paths
}

// mostArguments keeps a command line within any system's limit.
const mostArguments = 100

// Patch shows, for people, how some files differ between two trees.
func (r *Repo) Patch(ctx context.Context, from, to Tree, paths []string) (string, error) {
	var patch strings.Builder
	for some := range slices.Chunk(paths, mostArguments) {
		diff := r.diffTree(ctx, from, to, "--patch", "--no-renames").Setting("core.quotePath=false")
		diff.Args = append(diff.Args, gitcmd.Pathspecs("literal", some)...)
		out, err := diff.Output()
		if err != nil {
			return "", err
		}
		patch.Write(out)
	}
	return patch.String(), nil
}

// ExactPatch is the whole difference between two trees, for git apply.
func (r *Repo) ExactPatch(ctx context.Context, from, to Tree) ([]byte, error) {
	return r.diffTree(ctx, from, to, "--patch", "--binary", "--no-renames").Output()
}

// NewMarkers lists the files that have conflict markers in one tree which they lack in an earlier one.
func (r *Repo) NewMarkers(ctx context.Context, from, to Tree) (files []string, err error) {
	// .gitattributes may set the length of a marker. Ours are known by their label too.
	const marker = `^(<{7,}|>{7,}) |^[<>]+ [0-9a-f]{12}\^\{/`
	candidates, err := r.diffTree(ctx, from, to, "-z", "--name-only", "--no-renames", "-G"+marker).Records()
	if err != nil {
		return nil, err
	}
	for some := range slices.Chunk(candidates, mostArguments) {
		args := []string{"-z", "--no-color", "--files-with-matches", "-E", marker, string(to), "--"}
		found, err := r.onObjects(ctx, "grep", append(args, gitcmd.Pathspecs("literal", some)...)...).Records()
		if err != nil && !gitcmd.SaidNo(err) {
			return nil, err
		}
		for _, file := range found {
			files = append(files, strings.TrimPrefix(file, string(to)+":"))
		}
	}
	return files, nil
}
