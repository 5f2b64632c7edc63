package query

import (
	"os"
	"testing"
	"testing/fstest"

	"specwatch/watcher"
)

func TestFilesCountWhereEachTakesADescriptor(t *testing.T) {
	root := t.TempDir()
	if err := os.CopyFS(root, fstest.MapFS{"openspec/a.md": {}, "openspec/b.md": {}, "openspec/c.md": {}}); err != nil {
		t.Fatal(err)
	}
	for _, countsFiles := range []bool{false, true} {
		found := examineWatchLimit(root, watcher.Limit{Most: 4, CountsFiles: countsFiles})
		if isNear := len(found.Problems) > 0; isNear != countsFiles {
			t.Errorf("%+v", found)
		}
	}
}
