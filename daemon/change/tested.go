package change

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/gitstore/clone"
	"specwatch/openspec"
	"specwatch/openspec/spec"
	"specwatch/phases"
	"specwatch/resolver"
)

// CodeDigest changes with the size or time of any file of the project that is outside openspec/ and not ignored.
func (e *Engine) CodeDigest(ctx context.Context) spec.Digest {
	files := e.projectFiles(ctx)
	slices.Sort(files)
	files = slices.DeleteFunc(slices.Compact(files), e.isNoCode)
	stamps := openspec.Each(files, func(file string) string {
		info, err := os.Lstat(filepath.Join(e.Root, file))
		if err != nil {
			return ""
		}
		return fmt.Sprint(file, info.Size(), info.ModTime().UnixNano())
	})
	return spec.DigestOf(slices.DeleteFunc(stamps, func(stamp string) bool { return stamp == "" })...)
}

func (e *Engine) isNoCode(file string) bool {
	isUsersState := strings.HasPrefix(filepath.Join(e.Root, file), e.User.State+string(filepath.Separator))
	return strings.HasPrefix(file, openspec.Dir+"/") || file == resolver.RegistryFile || isUsersState
}

// projectFiles lists the files that git does not ignore, or without git all of them.
func (e *Engine) projectFiles(ctx context.Context) (files []string) {
	if repository := clone.Find(e.Root); repository != nil {
		if unignored, err := repository.Unignored(ctx); err == nil {
			return unignored
		}
	}
	// What cannot be read is left out each time.
	_ = fs.WalkDir(os.DirFS(e.Root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, file)
		} else if file == ".git" {
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return files
}

// hasCodeChangedSinceTests reports whether the last result of the build and test commands is for other code than today's.
func (r *Reader) hasCodeChangedSinceTests(ctx context.Context, v *View) bool {
	checks := v.Decision.Local.Checks
	// The result for code that is apart is tied to its content, and the landing tests the rest.
	return checks != nil && !v.Code.IsApart() && r.Policy().CommandsDigest() != "" && checks.Code != r.engine.CodeDigest(ctx)
}

// hasReachedVerification reports whether the plan is approved and the work is done.
func (v *View) hasReachedVerification() bool {
	return v.Decision.State(v.Graph.NodeOfKind(phases.Verifying).ID) != phases.Blocked
}
