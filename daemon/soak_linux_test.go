package daemon

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"specwatch/daemon/state"
)

// soakAgent does each phase's work. It fails once for a change whose idea asks for that.
const soakAgent = `cat >/dev/null; cd "$SPECWATCH_CHANGE_DIR"
case $SPECWATCH_PHASE in
explore) if grep -q stumble idea.md && mkdir "$HOME/$SPECWATCH_CHANGE"; then exit 1; fi; echo Seen. >exploration.md ;;
proposal) echo "Hold parcels for longer." >proposal.md ;;
specs) mkdir -p specs/locker
  printf '## MODIFIED Requirements\n### Requirement: Hold\nIt SHALL hold for %s.\n#### Scenario: Usual\n- **WHEN** used\n- **THEN** held\n' "$SPECWATCH_CHANGE" >specs/locker/spec.md ;;
design) echo Plain. >design.md ;;
tasks) echo '- [ ] 1.1 Build it' >tasks.md ;;
apply) echo "$SPECWATCH_CHANGE" >../../../code.txt; echo '- [x] 1.1 Build it' >tasks.md ;;
verify) echo 'Verdict: PASS' >verify-report.md ;;
esac`

// holdings is what this process has, and must give back.
type holdings struct{ goroutines, descriptors, watches, children, heapKB int }

func (h holdings) within(start holdings) bool {
	const heapNoiseKB = 256
	isWithinInKernel := h.descriptors <= start.descriptors && h.watches <= start.watches && h.children <= start.children
	return isWithinInKernel && h.goroutines <= start.goroutines && h.heapKB <= start.heapKB+heapNoiseKB
}

// soak is a project whose daemon runs in this process, where its holdings can be counted.
type soak struct {
	*testing.T
	root   string
	random *rand.Rand
}

func (s soak) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s soak) read(file string) string {
	data, _ := os.ReadFile(filepath.Join(s.root, file)) // a missing file has no text
	return string(data)
}

func (s soak) put(file, text string) {
	s.must(os.MkdirAll(filepath.Dir(filepath.Join(s.root, file)), 0o777))
	s.must(os.WriteFile(filepath.Join(s.root, file), []byte(text), 0o666))
}

func (s soak) await(what string, condition func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			log := s.read("../log")
			s.Fatalf("gave up waiting for %s, with %+v; the log ends:\n%s", what, s.holdings(), log[max(0, len(log)-4000):])
		}
	}
}

func (s soak) awaitText(file, text string) {
	s.Helper()
	s.await(text+" in "+file, func() bool { return strings.Contains(s.read(file), text) })
}

func (s soak) tick(change, label string) {
	s.Helper()
	file := "openspec/changes/" + change + "/approvals.md"
	var sheet string
	s.await(label+" in "+file, func() bool { sheet = s.read(file); return strings.Contains(sheet, "[ ] "+label) })
	s.put(file, strings.Replace(sheet, "[ ] "+label, "[x] "+label, 1))
}

// round takes one idea to the archive, and drafts and deletes another change beside it.
func (s soak) round(n int) {
	name, draft := fmt.Sprint("idea-", n), fmt.Sprint("openspec/changes/draft-", n)
	stumbles := n%4 == 0
	idea := "Hold on.\n"
	if stumbles {
		idea = "First stumble.\n"
	}
	s.put("openspec/inbox/"+name+".idea.md", idea)
	for i := range 2 + s.random.IntN(4) {
		sheet := s.read(draft + "/approvals.md")
		s.put(draft+"/proposal.md", fmt.Sprintf("Draft %d.\n", i))
		s.await("a new sheet for "+draft, func() bool { return s.read(draft+"/approvals.md") != sheet })
	}
	s.must(os.Rename(filepath.Join(s.root, draft), filepath.Join(s.root, "../deleted")))
	s.must(os.RemoveAll(filepath.Join(s.root, "../deleted")))
	if stumbles {
		s.tick(name, "retry explore")
	}
	for _, phase := range []string{"proposal", "specs", "design", "tasks", "archive"} {
		s.tick(name, "approve "+phase)
	}
	s.awaitText("openspec/specs/locker/spec.md", "hold for "+name+".")
	s.awaitText("code.txt", name+"\n")
	s.await("the archive of "+name, func() bool { return s.read("openspec/changes/"+name+"/approvals.md") == "" })
}

func (s soak) holdings() holdings {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, err := os.ReadDir("/proc/self/fdinfo")
	s.must(err)
	h := holdings{goroutines: runtime.NumGoroutine(), descriptors: len(descriptors), heapKB: int(memory.HeapAlloc / 1024)}
	for _, descriptor := range descriptors {
		info, _ := os.ReadFile("/proc/self/fdinfo/" + descriptor.Name()) // it may have been closed since
		h.watches += strings.Count(string(info), "inotify wd:")
	}
	threads, _ := filepath.Glob("/proc/self/task/*/children")
	for _, thread := range threads {
		children, _ := os.ReadFile(thread) // it may have ended since
		h.children += len(strings.Fields(string(children)))
	}
	return h
}

// leftovers are the files that specwatch keeps outside the project's work tree, other than git's objects and the spare workspaces.
func (s soak) leftovers(dirs ...string) (files []string) {
	for _, dir := range dirs {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
			switch {
			case entry == nil: // it has been removed since
			case entry.IsDir() && (entry.Name() == "objects" || strings.HasPrefix(entry.Name(), "spare-")):
				return fs.SkipDir
			case !entry.IsDir():
				files = append(files, path)
			}
			return nil
		})
	}
	return files
}

// resting gives the holdings once they have stopped changing.
func (s soak) resting() (h holdings) {
	still := 0
	s.await("the daemon to rest", func() bool {
		now := s.holdings()
		if still++; !now.within(h) || !h.within(now) {
			h, still = now, 0
		}
		return still == 20
	})
	return h
}

func TestASoakLeaksNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for -short")
	}
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	dir := t.TempDir()
	s, home := soak{t, filepath.Join(dir, "shop"), rand.New(rand.NewPCG(1, 2))}, filepath.Join(dir, "home")
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	s.put("openspec/specs/locker/spec.md", "## Requirements\n\n### Requirement: Hold\nIt SHALL hold.\n#### Scenario: Usual\n- **WHEN** used\n- **THEN** held\n")
	s.must(exec.Command("git", "init", "-q", s.root).Run())
	p, err := state.User{}.At(home).ProjectAt(s.root)
	s.must(err)
	log, err := os.Create(filepath.Join(dir, "log"))
	s.must(err)
	defer log.Close()

	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	d := &Daemon{Log: Logger(Readable(log, false, false)), Agent: state.Program{Command: soakAgent}}
	go func() { stopped <- d.Watch(ctx, p) }()
	defer func() { stop(); s.must(<-stopped) }()

	// The first round compiles the patterns and makes the folders that stay.
	s.round(0)
	start, rounds, end := s.resting(), 0, time.Now()
	if os.Getenv("SPECWATCH_TEST_LONG") != "" {
		end = end.Add(10 * time.Minute)
	}
	for rounds < 3 || time.Now().Before(end) {
		rounds++
		s.round(rounds)
	}
	s.await(fmt.Sprintf("a return to %+v", start), func() bool { return s.holdings().within(start) })
	s.await("only spare workspaces", func() bool {
		all, _ := filepath.Glob(filepath.Join(p.WorkspacesDir(), "*"))
		spares, _ := filepath.Glob(filepath.Join(p.WorkspacesDir(), "spare-[12]*"))
		return len(all) == len(spares)
	})
	// What stays of an archived change is its code's commits, and the record by which restore finds them.
	kept := regexp.MustCompile(`/code\.git/refs/changes/idea-[^/]+/(head|landing)$|/before-landing/idea-|/logs/[^/]+\.log$`)
	s.await("the files of ended changes to go", func() bool {
		files := slices.DeleteFunc(s.leftovers(filepath.Join(s.root, ".git/specwatch"), home), kept.MatchString)
		return !slices.ContainsFunc(files, regexp.MustCompile(`(idea|draft)-\d|\.specwatch-`).MatchString)
	})
	s.await("the refs in the project to go", func() bool {
		refs, err := exec.Command("git", "-C", s.root, "for-each-ref").Output()
		return err == nil && len(refs) == 0
	})
	logs, _ := filepath.Glob(filepath.Join(p.Paths().StateDir(), state.LogsDir, "*"))
	loose, _ := filepath.Glob(filepath.Join(s.root, ".git/specwatch/*/code/code.git/objects/??/*"))
	if len(logs) > 100 || len(loose) > 5000 {
		t.Errorf("%d logs and %d loose objects are left", len(logs), len(loose))
	}
	t.Logf("%d rounds: from %+v to %+v", rounds, start, s.resting())
	if out, err := exec.Command("git", "--git-dir", p.Paths().HistoryDir(), "fsck", "--strict").CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}
