package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"specwatch/gitstore/gitcmd"
)

// PackIfDue puts the loose objects into a pack, once there are about a thousand. It is not git gc,
// which would delete what only a workspace's index names, and fail on a commit that the user has pruned.
func (r *Repo) PackIfDue(ctx context.Context) error {
	const dueInOneFolder = 4 // of 256
	if sample, _ := os.ReadDir(filepath.Join(r.objects, "17")); len(sample) < dueInOneFolder {
		return nil
	}
	var hashes strings.Builder
	folders, _ := os.ReadDir(r.objects) // what cannot be listed stays loose
	for _, folder := range folders {
		if len(folder.Name()) != 2 {
			continue
		}
		files, _ := os.ReadDir(filepath.Join(r.objects, folder.Name()))
		for _, file := range files {
			if !strings.HasPrefix(file.Name(), "tmp_") {
				hashes.WriteString(folder.Name() + file.Name() + "\n")
			}
		}
	}
	pack := gitcmd.New(ctx, r.dir, "pack-objects", "--quiet", filepath.Join(r.objects, "pack", "pack")).With("GIT_DIR=" + r.dir)
	pack.Stdin = strings.NewReader(hashes.String())
	if err := pack.Run(); err != nil {
		return err
	}
	return gitcmd.New(ctx, r.dir, "prune-packed", "--quiet").With("GIT_DIR=" + r.dir).Run()
}
