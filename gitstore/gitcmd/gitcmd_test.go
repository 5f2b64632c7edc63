package gitcmd_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"specwatch/gitstore/gitcmd"
)

func newRepo(t *testing.T) string {
	t.Helper()
	home, dir := t.TempDir(), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	check(t, gitcmd.New(t.Context(), dir, "init").Run())
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyMisleadingVariablesAreTakenOut(t *testing.T) {
	got := gitcmd.WithoutMisleading([]string{"GIT_DIR=a", "git_index_file=b", "GIT_DIRTY=c", "A=GIT_DIR=d", "GIT_CONFIG_GLOBAL=e"})
	if want := []string{"GIT_DIRTY=c", "A=GIT_DIR=d", "GIT_CONFIG_GLOBAL=e"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAGivenVariableCountsAndAnInheritedOneDoesNot(t *testing.T) {
	dir := newRepo(t)
	t.Setenv("GIT_INDEX_FILE", "inherited")
	for want, variables := range map[string][]string{".git/index": nil, "given": {"GIT_INDEX_FILE=given"}} {
		got, err := gitcmd.New(t.Context(), dir, "rev-parse", "--git-path", "index").With(variables...).Line()
		check(t, err)
		if got != want {
			t.Errorf("the index is %q, want %q", got, want)
		}
	}
}

func TestASettingOverridesTheUsersConfig(t *testing.T) {
	dir := newRepo(t)
	check(t, gitcmd.New(t.Context(), dir, "config", "user.name", "Ada").Run())
	got, err := gitcmd.New(t.Context(), dir, "config", "user.name").Setting("user.name=Grace Hopper").Line()
	check(t, err)
	if got != "Grace Hopper" {
		t.Errorf("the name is %q", got)
	}
}

func TestPathsStandForThemselves(t *testing.T) {
	dir := newRepo(t)
	want := []string{"--all", "[a]", "né w"}
	for _, name := range append([]string{"a"}, want...) {
		check(t, os.WriteFile(filepath.Join(dir, name), nil, 0o666))
	}
	check(t, gitcmd.New(t.Context(), dir, "add").On(want).Run())
	got, err := gitcmd.New(t.Context(), dir, "ls-files", "-z").Records()
	check(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestANoIsToldFromAFailure(t *testing.T) {
	dir := newRepo(t)
	if err := gitcmd.New(t.Context(), dir, "config", "no.such").Run(); !gitcmd.SaidNo(err) {
		t.Errorf("a missing setting gave %v", err)
	}
	err := gitcmd.New(t.Context(), dir, "cat-file", "blob", "no-such-object").Run()
	if err == nil || gitcmd.SaidNo(err) {
		t.Fatalf("a missing object gave %v", err)
	}
	if !strings.HasPrefix(err.Error(), "git cat-file: ") || !strings.Contains(err.Error(), "no-such-object") {
		t.Errorf("the error lacks the verb or what git said: %v", err)
	}
}

func TestACancelledCommandSaysSo(t *testing.T) {
	dir := newRepo(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := gitcmd.New(ctx, dir, "status").Run(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
