package project

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// Finding is one part of the set-up, and what is wrong with it.
type Finding struct {
	Name     string        `json:"name"`
	Detail   string        `json:"detail"`
	Problems diag.Problems `json:"problems"`
}

// Doctor looks over everything that specwatch depends on.
func (p *Project) Doctor() ([]Finding, error) {
	return peek(p, func(s *session) ([]Finding, error) {
		var findings []Finding
		for _, check := range []struct {
			name    string
			examine func() (string, diag.Problems)
		}{
			{"config", s.examineConfig}, {"agent", s.examineAgent}, {"trust", s.examineTrust}, {"git", s.examineGit},
			{"store", s.examineStore}, {"history", s.examineHistory}, {"daemon", s.examineDaemon}, {"watch limits", s.examineWatches},
		} {
			detail, problems := check.examine()
			findings = append(findings, Finding{check.name, detail, listed(problems)})
		}
		return findings, nil
	})
}

func (s *session) examineConfig() (string, diag.Problems) {
	_, problems := s.schemaOf("", openspec.Metadata{})
	return s.config.File + " and " + filepath.Join(s.User.Config, SettingsFile), slices.Concat(s.config.Problems, problems, s.settings().Problems)
}

func (s *session) examineAgent() (string, diag.Problems) {
	agents := s.settings().Agent
	if s.watched() {
		agents, _ = s.agents()
	}
	var found []string
	var problems diag.Problems
	for _, program := range agents.Programs() {
		if !program.Exists() || program.Check() != nil {
			continue
		}
		name := string(program.Name)
		if program.Command != "" {
			// Only a command's first word can be looked for, and only if it is a plain one.
			if name, _, _ = strings.Cut(strings.TrimSpace(program.Command), " "); strings.ContainsAny(name, `=$~"'(/`) || name == "cd" {
				found = append(found, program.Command)
				continue
			}
		}
		path, err := exec.LookPath(name)
		if found = append(found, cmp.Or(path, name)); err != nil {
			problems = append(problems, diag.Error(diag.NoAgent, 0, name+" is not on PATH", "Install it and log in, or choose another in "+filepath.Join(s.User.Config, SettingsFile)+"."))
		}
	}
	if found == nil {
		return "none, so people write the files; specwatch watch --agent NAME sets one", nil
	}
	return strings.Join(slices.Compact(found), ", "), slices.Compact(problems)
}

func (s *session) examineTrust() (string, diag.Problems) {
	var problems diag.Problems
	for _, g := range s.policy().pending {
		problems = append(problems, diag.Warning(diag.Untrusted, 0, g.Setting+" ("+strconv.Quote(g.Value)+") is not trusted", "Run specwatch trust."))
	}
	all := len(grants(s.config))
	return fmt.Sprintf("%d of %d settings that need it", all-len(problems), all), problems
}

func (s *session) examineGit() (string, diag.Problems) {
	if s.clone == nil {
		return "the files are not in a clone, so every change is live", nil
	}
	if _, err := s.clone.Dirty([]string{openspec.ChangesDir}, openspec.ArchiveDir); err != nil {
		return s.clone.CommonDir(), diag.Problems{diag.Error(diag.GitFailed, 0, err.Error(), "Install git, or mend what it reports; until then no change becomes live by itself.")}
	}
	detail := "commits are by " + s.identity().Name
	if operation := s.clone.Busy(); operation != "" {
		return detail, diag.Problems{diag.Warning(diag.GitBusy, 0, "the daemon waits until git has finished its "+operation, "Finish it, or abort it.")}
	}
	return detail, nil
}

func (s *session) examineStore() (string, diag.Problems) {
	_, problems := s.storeProblems()
	return fmt.Sprintf("%s, with the files in %s", s.home.Current, filepath.Join(s.files, openspec.Dir)), problems
}

func (s *session) examineHistory() (string, diag.Problems) {
	head, err := s.commits.Head()
	if err == nil {
		_, err = s.commits.Read(head, openspec.Dir)
	}
	if err != nil {
		return s.history(), diag.ProblemsOf(s.explain(err))
	}
	if openspec.Pending(s.state) {
		return s.history(), diag.Problems{diag.Warning(diag.Interrupted, 0, "an archive is under way, or was interrupted", "Run specwatch status, which finishes it.")}
	}
	return s.history(), nil
}

func (s *session) examineDaemon() (string, diag.Problems) {
	if s.watched() {
		return "watching", nil
	}
	return "not running", diag.Problems{diag.Warning(diag.NoDaemon, 0, "saves and ticks wait until a command or the daemon looks", "Run specwatch watch.")}
}

func (s *session) examineWatches() (string, diag.Problems) {
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches") // only Linux has it
	if setting == nil {
		return "none on this system", nil
	}
	limit, _ := strconv.Atoi(strings.TrimSpace(string(setting))) // the kernel writes a number
	folders := 0
	_ = filepath.WalkDir(filepath.Join(s.files, openspec.Dir), func(dir string, e fs.DirEntry, err error) error { // an estimate will do
		if dir == filepath.Join(s.files, openspec.ArchiveDir) {
			return filepath.SkipDir
		} else if err == nil && e.IsDir() {
			folders++
		}
		return nil
	})
	detail := fmt.Sprintf("%d folders to watch, of %d for all your programs", folders, limit)
	if 2*folders > limit {
		return detail, diag.Problems{diag.Warning(diag.WatchLimit, 0, "the limit is near, and past it the daemon has to poll", "Raise fs.inotify.max_user_watches with sysctl.")}
	}
	return detail, nil
}
