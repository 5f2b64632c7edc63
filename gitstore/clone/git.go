package clone

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// misleading are the variables by which the git that started us, through a hook
// or an alias, would steer ours to another repository, index or reading of paths.
var misleading = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_PREFIX", "GIT_CEILING_DIRECTORIES",
	"GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
	"GIT_NAMESPACE", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_NO_REPLACE_OBJECTS",
	"GIT_CONFIG", "GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE", "GIT_REFLOG_ACTION",
	"GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS",
}

// A command is one run of the user's git.
type command struct {
	*exec.Cmd
	verb string
}

// git prepares a command, which is asked to end when ctx does.
func git(ctx context.Context, dir, verb string, args ...string) command {
	// The file system monitor is off because it would start a daemon and write files.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=", verb}, args...)...)
	cmd.Dir = dir
	// On SIGTERM git removes its lock files. Where there is no such signal, it is killed after the delay.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(misleading, strings.ToUpper(name))
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	return command{cmd, verb}
}

// on limits the command to paths, which go by stdin as there may be very many.
func (c command) on(paths []string) command {
	c.Args = append(c.Args, "--pathspec-from-file=-", "--pathspec-file-nul")
	c.Stdin = strings.NewReader(strings.Join(pathspecs("literal", paths), "\x00"))
	return c
}

func (c command) output() ([]byte, error) {
	var stderr bytes.Buffer
	c.Stderr = &stderr
	out, err := c.Output()
	// A hook may leave a process behind that keeps git's output open.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return out, nil
	}
	if said := bytes.TrimSpace(stderr.Bytes()); len(said) > 0 {
		return nil, fmt.Errorf("git %s: %w: %s", c.verb, err, said)
	}
	return nil, fmt.Errorf("git %s: %w", c.verb, err)
}

func (c command) run() error {
	_, err := c.output()
	return err
}

// saidNo tells git's answer to a question from a failure, which exits with 128.
func saidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

func pathspecs(magic string, paths []string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":(" + magic + ")" + path
	}
	return specs
}

func records(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
