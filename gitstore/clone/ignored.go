package clone

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// Ignored says which of some paths the clone's ignore rules cover, and gives for each the file that
// has the rule, from the project's root. The paths need not exist, and a tracked file never counts.
func (c *Clone) Ignored(ctx context.Context, paths []string) (map[string]string, error) {
	check := gitcmd.New(ctx, filepath.Join(c.top, c.project), "check-ignore", "-z", "--verbose", "--stdin")
	// The prefix keeps a name that opens with a colon from being read as a pattern.
	check.Stdin = strings.NewReader("./" + strings.Join(paths, "\x00./"))
	out, err := check.Output()
	if gitcmd.SaidNo(err) {
		return nil, nil
	}
	ignored := map[string]string{}
	for match := gitcmd.Records(out); len(match) >= 4; match = match[4:] {
		source, pattern, path := match[0], match[2], match[3]
		if !strings.HasPrefix(pattern, "!") {
			ignored[strings.TrimPrefix(path, "./")] = strings.TrimPrefix(source, c.project+"/")
		}
	}
	return ignored, err
}

// Hidden lists what git tracks below dir but has not put in the work tree: the files that a
// sparse checkout leaves out, and submodules that are empty. Most clones can have neither,
// and for those it starts no process.
func (c *Clone) Hidden(ctx context.Context, dir string) ([]string, error) {
	top, _, _ := strings.Cut(dir, "/")
	submodules, _ := os.ReadFile(filepath.Join(c.top, ".gitmodules")) // most have none
	if !exists(filepath.Join(c.gitDir, "info", "sparse-checkout")) && !bytes.Contains(submodules, []byte(top)) {
		return nil, nil
	}
	root := filepath.Join(c.top, c.project)
	out, err := gitcmd.New(ctx, root, "ls-files", append([]string{"-z", "-t", "--stage", "--"}, gitcmd.Pathspecs("literal", []string{dir})...)...).Output()
	var hidden []string
	for _, record := range gitcmd.Records(out) {
		stage, path, _ := strings.Cut(record, "\t")
		isSubmodule := strings.Contains(stage, " 160000 ")
		if strings.HasPrefix(stage, "S") || isSubmodule && !exists(filepath.Join(root, path, ".git")) {
			hidden = append(hidden, path)
		}
	}
	return hidden, err
}
