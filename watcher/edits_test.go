package watcher

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestEdits(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	cases := []struct {
		name, script string
		heard, live  []Unit
	}{
		{"truncate and write", "echo new > a/b/f", []Unit{"a/b/f"}, []Unit{"a/b/f"}},
		{"rename over", "echo new > a/b/f.tmp; mv a/b/f.tmp a/b/f", []Unit{"a/b/f"}, []Unit{"a/b/f"}},
		{"vim", "cd a/b; : > 4913; rm 4913; mv f f~; echo new > f; chmod 644 f; rm f~", []Unit{"a/b/f"}, []Unit{"a/b/f"}},
		{"sed", "sed -i.tmp s/old/new/ a/b/f", []Unit{"a/b/f"}, []Unit{"a/b/f"}},
		{"same size and time", "touch -r a/b/f t.tmp; echo new > a/b/f; touch -r t.tmp a/b/f", []Unit{"a/b/f"}, nil},
		{"chmod", "chmod +x a/b/f", []Unit{"a/b/f"}, nil},
		{"delete", "rm a/b/f", []Unit{"a/b/f"}, nil},
		{"pipe", "mkfifo a/pipe", []Unit{"a/pipe"}, []Unit{"a/b/f"}},
		{"empty folder", "mkdir n", []Unit{"n"}, []Unit{"n/f"}},
		{"copied folder", "cp -R ../out n", []Unit{"n", "n/x/f"}, []Unit{"n/x/f"}},
		{"deleted folder", "rm -r a", []Unit{"a", "a/b/f"}, []Unit{"a/b/f"}},
		{"folder renamed", "mv a n", []Unit{"a", "a/b/f", "n", "n/b/f"}, []Unit{"n/b/f", "a/b/f"}},
		{"folder moved in", "mv ../out n", []Unit{"n", "n/x/f"}, []Unit{"n/x/f"}},
		{"folder moved out", "mv a ../gone", []Unit{"a", "a/b/f"}, []Unit{"a/b/f"}},
		{"folder moved and deleted", "mv a n; rm -r n", []Unit{"a/b/f"}, []Unit{"n/f"}},
		{"folder moved into a new one", "mkdir n; mv a n/a", []Unit{"a/b/f", "n/a/b/f"}, []Unit{"n/a/f", "n/a/b/f"}},
		{"folder moved and back", "mv a n; echo new > n/b/f; mv n a", []Unit{"a/b/f"}, []Unit{"a/f", "a/b/f"}},
		{"folders swapped", "mv a n; mv c a; mv n c", []Unit{"a/b/f", "a/g", "c/b/f", "c/g"}, []Unit{"a/g", "c/b/f"}},
		{"folder becomes a file", "rm -r a; echo new > a", []Unit{"a", "a/b/f"}, []Unit{"a"}},
		{"folder becomes a link", "mv a n; ln -s n a", []Unit{"a/b/f", "n/b/f"}, []Unit{"n/b/f"}},
	}
	for _, c := range cases {
		// Edits made before Run leave every event stale by the time it is read.
		for _, when := range []string{"during Run", "before Run"} {
			t.Run(c.name+" "+when, func(t *testing.T) {
				inBothModes(t, func(t *testing.T, opts Options) {
					root := filepath.Join(folderWith(t, "root/a/b/f", "root/c/g", "out/x/f"), "root")
					w := New(opts)
					first, second := listen(t, w, root), listen(t, w, root)
					if when == "before Run" {
						shell(t, root, c.script)
					}
					run(t, w)
					if when == "during Run" {
						shell(t, root, c.script)
					}
					second.expect(c.heard...)
					first.expect(c.heard...)
					first.expectLive(c.live...)
					if reasons := first.fallbacks(); inotify && reasons != nil {
						t.Errorf("fell back to polling: %v", reasons)
					}
				})
			})
		}
	}
}

func TestWhatIsNotReported(t *testing.T) {
	inBothModes(t, func(t *testing.T, opts Options) {
		deep := strings.Repeat("d/", maxDepth)
		dir := folderWith(t, "root/f", "root/a/closed/f", "root/leaving/f", "root/"+deep+"d/f", "out/f")
		root := filepath.Join(dir, "root")
		shell(t, root, "ln -s ../out link; ln -s . loop")
		l := listen(t, start(t, opts), root)
		if heard := l.flush(); len(heard) > 0 {
			t.Errorf("reported with no edit: %v", heard)
		}

		shell(t, root, "mv leaving ../left")
		l.expect("leaving/f")
		l.flush()
		shell(t, root, "for f in a/f.tmp a/closed/f ../left/f "+deep+"d/f; do echo new > $f; done")
		if inotify { // kqueue does report the target of a link
			shell(t, root, "echo new > ../out/f")
		}
		if heard := l.flush(); len(heard) > 0 {
			t.Errorf("reported %v", heard)
		}

		shell(t, root, "mv a/closed closed")
		l.expect("a/closed", "closed")
		l.expectLive(Unit(deep + "f"))
	})
}

func TestGitCheckout(t *testing.T) {
	root := t.TempDir()
	var files []Unit
	for i := range 1000 {
		files = append(files, Unit(fmt.Sprintf("d%d/e%d/f%d", i%10, i%50, i)))
		write(t, filepath.Join(root, string(files[i])), "text")
	}
	shell(t, root, `git init -q -b empty --separate-git-dir ../git
		git config user.name Test; git config user.email test@example.com
		git commit -q --allow-empty -m empty
		git checkout -q -b full; git add .; git commit -q -m full; git checkout -q empty`)
	inBothModes(t, func(t *testing.T, opts Options) {
		l := listen(t, start(t, opts), root)
		shell(t, root, "git checkout -q full")
		l.expect(files...)
		l.flush()
		shell(t, root, "git checkout -q empty")
		l.expect(files...)
	})
}
