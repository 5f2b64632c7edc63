package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

var (
	buildFlags []string
	// binDir holds the real binary, which every test here drives.
	binDir string
	update = flag.Bool("update", false, "rewrite the expected files in the scripts")
)

// patience is how long a test waits for a condition before it fails.
const patience = 30 * time.Second

func TestMain(m *testing.M) {
	os.Exit(func() int {
		var err error
		if binDir, err = os.MkdirTemp("", "specwatch-bin"); err != nil {
			panic(err)
		}
		defer os.RemoveAll(binDir)
		build := exec.Command("go", append(append([]string{"build"}, buildFlags...), "-o", binDir, ".")...)
		if buildFlags == nil {
			build.Env = append(os.Environ(), "CGO_ENABLED=0") // as it is released
		}
		if out, err := build.CombinedOutput(); err != nil {
			fmt.Fprintf(os.Stderr, "%s%v\n", out, err)
			return 1
		}
		return m.Run()
	}())
}

// environment is a user with an empty home, a git identity and the binary on PATH.
func environment(home string) []string {
	return []string{
		"HOME=" + home, "PATH=" + binDir + string(os.PathListSeparator) + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Tester", "GIT_AUTHOR_EMAIL=tester@example.com",
		"GIT_COMMITTER_NAME=Tester", "GIT_COMMITTER_EMAIL=tester@example.com",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=init.defaultBranch", "GIT_CONFIG_VALUE_0=main",
		"OPENSPEC_TELEMETRY=0", "GORACE=atexit_sleep_ms=0 halt_on_error=1",
	}
}

// eventually waits for a condition, and reports whether it came.
func eventually(condition func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

// TestScripts runs testdata/script. Each starts in a folder whose one main spec
// is the locker's; $C is the changes' folder, $SPEC that spec and $BASE a copy.
// $AGENT is the command of a scripted agent, and $ACP that of one which speaks the Agent Client Protocol.
func TestScripts(t *testing.T) {
	base, err := filepath.Abs("testdata/locker/spec.md")
	if err != nil {
		t.Fatal(err)
	}
	agent := filepath.Join(base, "../../agent.sh")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update, RequireExplicitExec: true, Cmds: scriptCommands,
		Setup: func(env *testscript.Env) error {
			env.Cd = filepath.Join(env.WorkDir, "shop")
			for _, variable := range append(environment(filepath.Join(env.WorkDir, "home")),
				"AGENT=sh "+agent, "ACP=sh "+filepath.Join(agent, "../acp.sh"),
				"C=openspec/changes", "SPEC=openspec/specs/locker/spec.md", "BASE="+base, "TODAY="+time.Now().Format(time.DateOnly)) {
				key, value, _ := strings.Cut(variable, "=")
				env.Setenv(key, value)
			}
			return os.CopyFS(filepath.Join(env.Cd, "openspec/specs/locker"), os.DirFS(filepath.Dir(base)))
		},
	})
}
