package clone

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// HeadRevision is the commit that is checked out.
const HeadRevision = "HEAD"

// Version is a file of the project as a revision of the clone has it.
type Version struct{ Revision, Path string }

// Versions reads files with one process. Those that are not there are left out.
func (c *Clone) Versions(ctx context.Context, wanted []Version) (map[Version][]byte, error) {
	if len(wanted) == 0 {
		return nil, nil
	}
	var names strings.Builder
	for _, v := range wanted {
		full, err := c.fromTop(v.Path)
		if err != nil {
			return nil, err
		}
		name := v.Revision + ":" + full[0]
		if strings.ContainsAny(name, "\r\n") {
			// The batch is read by lines, so such a file is asked for by its hash.
			id, err := gitcmd.New(ctx, c.top, "rev-parse", "--quiet", "--verify", name).Output()
			if err != nil && !gitcmd.SaidNo(err) {
				return nil, err
			}
			name = string(bytes.TrimSpace(id))
		}
		names.WriteString(name + "\n")
	}
	// Only in a batch does git tell a missing file from a failure.
	batch := gitcmd.New(ctx, c.top, "cat-file", "--buffer", "--batch=%(objectsize) %(objecttype)")
	batch.Stdin = strings.NewReader(names.String())
	out, err := batch.Output()
	found := map[Version][]byte{}
	for i := 0; err == nil && i < len(wanted); i++ {
		var header []byte
		if header, out, _ = bytes.Cut(out, []byte("\n")); bytes.HasSuffix(header, []byte(" missing")) {
			continue
		}
		digits, kind, _ := strings.Cut(string(header), " ")
		size, sizeErr := strconv.Atoi(digits)
		if sizeErr != nil || size < 0 || size >= len(out) {
			return nil, fmt.Errorf("git cat-file: incomplete answer for %q", wanted[i].Path)
		}
		if kind == "blob" {
			found[wanted[i]] = out[:size]
		}
		out = out[size+1:]
	}
	return found, err
}

// introduced is Past.Introduced. It reads the log only as far back as it must, and gives HEAD by that name.
func (c *Clone) introduced(ctx context.Context, files []string, dir, except string) (map[string]string, error) {
	limits, err := c.fromTop(dir, except)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	options := []string{
		"-z", "--format=/%H %D", "--decorate-refs=HEAD", "--name-only", "--no-renames", "--no-show-signature", "--root", "--diff-filter=A", "HEAD", "--",
	}
	pathspecs := slices.Concat(gitcmd.Pathspecs("literal", limits[:1]), gitcmd.Pathspecs("literal,exclude", limits[1:]))
	log := gitcmd.New(ctx, c.top, "log", slices.Concat(options, pathspecs)...)
	log.Env = append(log.Env, "GIT_FLUSH=1")
	out, err := log.StdoutPipe()
	if err == nil {
		err = log.Start()
	}
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = log.Process.Kill(), log.Wait() }() // it has usually not finished, and need not
	commits, waiting := map[string]string{}, map[string]bool{}
	for _, file := range files {
		waiting[file] = true
	}
	for records, commit := bufio.NewReader(out), ""; len(waiting) > 0; {
		record, err := records.ReadString(0)
		if err != nil {
			break
		}
		record = strings.TrimPrefix(strings.TrimSuffix(record, "\x00"), "\n")
		if header, ok := strings.CutPrefix(record, "/"); ok {
			hash, names, _ := strings.Cut(header, " ")
			commit = hash
			if strings.Contains(names, HeadRevision) {
				commit = HeadRevision
			}
		} else if file := strings.TrimPrefix(record, c.project+"/"); waiting[file] {
			commits[file] = commit
			delete(waiting, file)
		}
	}
	return commits, ctx.Err()
}

// FromElsewhere says which files of dir are just as some other branch has had
// them, as after git checkout BRANCH -- DIR or git cherry-pick -n.
func (c *Clone) FromElsewhere(ctx context.Context, dir string, files []string) (map[string]bool, error) {
	full, err := c.fromTop(append([]string{dir}, files...)...)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	options := []string{"--ignore-missing", "--format=", "--raw", "--no-abbrev", "--no-renames"}
	otherBranches := []string{"--branches", "--remotes", "--tags", "--not", "HEAD", "--"}
	raw, err := gitcmd.New(ctx, c.top, "log", slices.Concat(options, otherBranches, gitcmd.Pathspecs("literal", full[:1]))...).Output()
	if err != nil || len(bytes.TrimSpace(raw)) == 0 {
		return nil, err
	}
	ids, err := gitcmd.New(ctx, c.top, "hash-object", append([]string{"--"}, full[1:]...)...).Output()
	found := map[string]bool{}
	for i, id := range strings.Fields(string(ids)) {
		found[files[i]] = bytes.Contains(raw, []byte(id+" A")) || bytes.Contains(raw, []byte(id+" M"))
	}
	return found, err
}
