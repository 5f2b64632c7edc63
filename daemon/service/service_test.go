package service

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os/user"
	"slices"
	"strings"
	"testing"

	"specwatch/daemon/state"
)

func callerOn(system string) caller {
	return caller{
		user:   state.User{Home: "/root", Config: "/root/.config/specwatch", State: "/root/.local/state/specwatch"},
		system: system, program: `/opt/a b&c {{x}}/specwatch`, path: "/root/bin:relative:/usr/bin",
		lookup: func(name string) (*user.User, error) {
			if found, ok := map[string]*user.User{"dev": {Uid: "1000", Username: `PC\dev`, HomeDir: "/home/dev"}, "root": {Uid: "0", HomeDir: "/root"}}[name]; ok {
				return found, nil
			}
			return nil, errors.New("unknown")
		},
	}
}

func TestNobodysProjectsRunAsRootByAccident(t *testing.T) {
	for _, c := range []struct {
		system, sudoer string
		options        Options
		refusal        string
	}{
		{"linux", "", Options{}, ""},
		{"linux", "", Options{true, "root"}, ""},
		{"linux", "dev", Options{true, "dev"}, ""},
		{"linux", "dev", Options{}, "as root"},
		{"linux", "dev", Options{true, "root"}, "as root"},
		{"linux", "", Options{System: true}, "needs both"},
		{"linux", "", Options{true, "nobody\nUser=root"}, "no user"},
		{"windows", "", Options{}, "no user services"},
	} {
		asker := callerOn(c.system)
		asker.sudoer = c.sudoer
		if _, _, err := asker.plan(c.options); (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func systemService(t *testing.T, system string) Definition {
	d, _, err := callerOn(system).plan(Options{true, "dev"})
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestTheSystemUnit(t *testing.T) {
	path, unit := systemService(t, "linux").file("linux")
	for _, want := range []string{"\nUser=dev\n", "WantedBy=multi-user.target", `"SPECWATCH_STATE_DIR=/home/dev/.local/state/specwatch"`, `"PATH=/usr/bin:/opt/a b&c`, ":/home/dev/.local/bin:"} {
		if !strings.Contains(unit, want) || strings.Contains(unit, "{{") || path != "/etc/systemd/system/specwatch.service" {
			t.Errorf("no %q in %s:\n%s", want, path, unit)
		}
	}
}

func TestTheLaunchdFile(t *testing.T) {
	d := systemService(t, "darwin")
	_, text := d.file("darwin")
	var list struct {
		Keys      []string   `xml:"dict>key"`
		Strings   []string   `xml:"dict>string"`
		Arguments []string   `xml:"dict>array>string"`
		Env       []string   `xml:"dict>dict>string"`
		True      []struct{} `xml:"dict>true"`
	}
	if err := xml.Unmarshal([]byte(text), &list); err != nil || strings.Contains(text, "{{") {
		t.Fatalf("%v:\n%s", err, text)
	}
	if got, want := fmt.Sprint(list.Keys, list.Strings, list.Arguments, len(list.True)),
		"[Label ProgramArguments EnvironmentVariables UserName RunAtLoad KeepAlive ThrottleInterval] [specwatch dev] ["+d.Program+" run --service] 2"; got != want || !slices.Contains(list.Env, d.Env["PATH"]) {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestTheWindowsConfiguration(t *testing.T) {
	c := systemService(t, "windows").config()
	if got, want := fmt.Sprintln(c.UserName, c.Arguments, c.Option["StartType"], c.Option["OnFailure"], c.Option["OnFailureDelayDuration"], c.EnvVars["PATH"] != ""),
		"PC\\dev [run --service] automatic restart 2s true\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestAgentsGetOnlyTheFoldersThatTheirUserHasSet(t *testing.T) {
	for _, system := range []string{"darwin", "windows"} {
		asker := callerOn(system)
		own, _, err := asker.plan(Options{true, "root"})
		if err != nil || own.Env["XDG_CONFIG_HOME"] != "" || own.Env[state.ConfigDirVariable] != asker.user.Config {
			t.Errorf("%s: %v, %v", system, own.Env, err)
		}
		asker.folders = map[string]string{"XDG_DATA_HOME": "/data"}
		own, _, _ = asker.plan(Options{true, "root"})
		others, _, _ := asker.plan(Options{true, "dev"})
		if own.Env["XDG_DATA_HOME"] != "/data" || others.Env["XDG_DATA_HOME"] != "" {
			t.Errorf("%s: %v and %v", system, own.Env, others.Env)
		}
	}
}
