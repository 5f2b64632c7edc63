package main

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestUnderSystemd(t *testing.T) {
	slow(t)
	t.Parallel()
	if out, err := exec.Command("unshare", "-m", "-p", "-f", "true").CombinedOutput(); err != nil || os.Geteuid() != 0 {
		t.Skipf("a real systemd needs root, and the right to make namespaces: %v %s", err, out)
	}
	tool(t, "systemctl")
	cgroup := ""
	for _, parent := range []string{"/sys/fs/cgroup/unified", "/sys/fs/cgroup"} {
		if _, err := os.Stat(parent + "/cgroup.procs"); err == nil && cgroup == "" {
			cgroup = fmt.Sprintf("%s/specwatch-test-%d", parent, os.Getpid())
		}
	}
	if err := os.Mkdir(cgroup, 0o755); err != nil {
		t.Skipf("a real systemd needs the right to make a cgroup: %v", err)
	}
	t.Cleanup(func() {
		var dirs []string
		_ = filepath.WalkDir(cgroup, func(dir string, e fs.DirEntry, err error) error {
			if err == nil && e.IsDir() {
				dirs = append(dirs, dir)
			}
			return err
		})
		for _, dir := range slices.Backward(dirs) {
			eventually(func() bool { return os.Remove(dir) == nil })
		}
	})
	script, err := filepath.Abs("testdata/systemd.sh")
	if err != nil {
		t.Fatal(err)
	}
	if out, err := exec.Command("unshare", "-m", "-p", "-f", "--mount-proc", "--kill-child", "sh", script, filepath.Join(binDir, "specwatch"), cgroup).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestWithNoServiceManager(t *testing.T) {
	if _, err := os.Stat("/run/systemd/system"); err == nil || !strings.HasPrefix(newWorkspace(t).run("uname"), "Linux") {
		t.Skip("this machine has one")
	}
	out, err := newWorkspace(t).command("specwatch", "service", "install").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "specwatch run") {
		t.Errorf("%v: %s", err, out)
	}
}
