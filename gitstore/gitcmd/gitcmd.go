// Package gitcmd runs the user's own git, and reads what it prints.
package gitcmd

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

// Command is one run of the user's git.
type Command struct {
	*exec.Cmd
	verb string
}

// New prepares a command, which is asked to end when ctx does.
func New(ctx context.Context, dir, verb string, args ...string) Command {
	// The file system monitor is off because it would start a daemon and write files.
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.fsmonitor=", verb}, args...)...)
	cmd.Dir = dir
	// On SIGTERM git removes its lock files. Where there is no such signal, it is killed after the delay.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = time.Second
	cmd.Env = append(WithoutMisleading(cmd.Environ()), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	return Command{cmd, verb}
}

// WithoutMisleading takes those variables out of an environment.
func WithoutMisleading(environment []string) []string {
	return slices.DeleteFunc(environment, func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(misleading, strings.ToUpper(name))
	})
}

// With adds variables to the command's environment.
func (c Command) With(variables ...string) Command {
	c.Env = append(c.Env, variables...)
	return c
}

// Setting overrides some of the user's config, each as "name=value".
func (c Command) Setting(settings ...string) Command {
	for _, setting := range settings {
		c.Args = slices.Insert(c.Args, 1, "-c", setting)
	}
	return c
}

// Reading gives the command records on stdin, as -z asks for them.
func (c Command) Reading(records []string) Command {
	var input strings.Builder
	for _, record := range records {
		input.WriteString(record + "\x00")
	}
	c.Stdin = strings.NewReader(input.String())
	return c
}

// On limits the command to paths, which go by stdin as there may be very many.
func (c Command) On(paths []string) Command {
	c.Args = append(c.Args, "--pathspec-from-file=-", "--pathspec-file-nul")
	return c.Reading(Pathspecs("literal", paths))
}

// Output runs the command. An error has what git said.
func (c Command) Output() ([]byte, error) {
	var stderr bytes.Buffer
	c.Stderr = &stderr
	out, err := c.Cmd.Output()
	// A hook may leave a process behind that keeps git's output open.
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return out, nil
	}
	if said := bytes.TrimSpace(stderr.Bytes()); len(said) > 0 {
		return nil, fmt.Errorf("git %s: %w: %s", c.verb, err, said)
	}
	return nil, fmt.Errorf("git %s: %w", c.verb, err)
}

// Run is Output for a command that prints nothing of use.
func (c Command) Run() error {
	_, err := c.Output()
	return err
}

// Line is Output for a command that prints one line.
func (c Command) Line() (string, error) {
	out, err := c.Output()
	return strings.TrimSpace(string(out)), err
}

// Records is Output for a command that was given -z.
func (c Command) Records() ([]string, error) {
	out, err := c.Output()
	return Records(out), err
}

// SaidNo tells git's answer to a question from a failure, which exits with 128.
func SaidNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// Pathspecs gives paths some magic words, such as "literal".
func Pathspecs(magic string, paths []string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":(" + magic + ")" + path
	}
	return specs
}

// LiteralPattern makes a path stand for itself in an ignore rule.
func LiteralPattern(path string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(path)
}

// Records splits the output of a command that was given -z.
func Records(out []byte) []string {
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
