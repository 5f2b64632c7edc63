package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	teamSeeds = flag.Int("team.seeds", 2, "how many simulations of a team to run")
	teamSteps = flag.Int("team.steps", 90, "how many steps each takes")
)

// A branch of the simulation is modelled as the set of things that have been done on it. A merge is their union.
type deed struct {
	kind, subject, phase string
	// version is that of the text which has been written or approved.
	version int
	by      string
}

const (
	wrote    = "wrote"
	approved = "approved"
	archived = "archived"
	// reworded is an edit by hand, of the member's own step of a shared requirement.
	reworded = "reworded"
)

var simulatedPhases = []string{"proposal", "specs", "design", "tasks"}

type deeds map[deed]bool

// latest is 0 where there is no such deed.
func (ds deeds) latest(kind, subject, phase string) (version int) {
	for d := range ds {
		if d.kind == kind && d.subject == subject && d.phase == phase {
			version = max(version, d.version)
		}
	}
	return version
}

func (ds deeds) subjects(kind string) (subjects []string) {
	for d := range ds {
		if d.kind == kind {
			subjects = append(subjects, d.subject)
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

func (ds deeds) active() []string {
	return slices.DeleteFunc(ds.subjects(wrote), func(name string) bool { return ds.latest(archived, name, "") > 0 })
}

func (ds deeds) unapproved(name string) []string {
	return slices.DeleteFunc(slices.Clone(simulatedPhases), func(phase string) bool {
		return ds.latest(approved, name, phase) == ds.latest(wrote, name, phase)
	})
}

// failsCheck is the model of check --since, for a branch that has touched some files.
func (ds deeds) failsCheck(files []string) bool {
	hasCode := slices.ContainsFunc(files, func(file string) bool { return strings.HasPrefix(file, "src/") })
	hasChange := false
	for _, name := range ds.subjects(wrote) {
		isNewArchive := slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix(file, "-"+name+"/.merge.json") })
		isTouched := slices.ContainsFunc(files, func(file string) bool { return strings.Contains(file, "changes/"+name+"/") })
		hasChange = hasChange || isTouched || isNewArchive
		if !isTouched || ds.latest(archived, name, "") > 0 {
			continue
		}
		for _, phase := range ds.unapproved(name) {
			if isVoid := ds.latest(approved, name, phase) > 0; isVoid || hasCode {
				return true
			}
		}
	}
	return hasCode && !hasChange
}

// member is a person with a clone, who works on one branch at a time. Only a change's owner edits or archives it.
type member struct {
	*workspace
	name string
	done deeds
}

type team struct {
	*rand.Rand
	members []*member
	main    deeds
	clock   int
	counts  map[string]int
}

func newTeam(t *testing.T, seed int) *team {
	origin := newWorkspace(t)
	spec := "# Locker\n\n## Requirements\n\n### Requirement: Shared\nIt SHALL work.\n\n#### Scenario: All\n- **WHEN** asked\n"
	names := []string{"first", "second", "third"}
	for _, name := range names {
		spec += "- **AND** " + name + " says 0\n"
	}
	origin.put("openspec/specs/locker/spec.md", spec)
	origin.put("openspec/config.yaml", "specwatch:\n  require_change: [src]\n")
	origin.run("git", "init", "-q")
	origin.run("specwatch", "init", "--git")
	origin.run("git", "add", "-A")
	origin.run("git", "commit", "-qm", "first")
	origin.run("git", "clone", "-q", "--bare", ".", "../remote.git")
	tm := &team{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), main: deeds{}, counts: map[string]int{}}
	for i, name := range names {
		w := newWorkspace(t)
		w.must(os.RemoveAll(w.root))
		w.env = append(w.env, "GIT_AUTHOR_NAME="+name, "GIT_EDITOR=true")
		origin.run("git", "clone", "-q", origin.path("../remote.git"), w.root)
		w.run("git", "checkout", "-q", "-b", "work")
		if (i+seed)%2 == 0 {
			w.run("specwatch", "init", "--git") // the others call mergetool
		}
		tm.members = append(tm.members, &member{w, name, deeds{}})
	}
	return tm
}

func pick[T any](tm *team, items []T) (item T, exists bool) {
	if len(items) == 0 {
		return item, false
	}
	return items[tm.IntN(len(items))], true
}

func (tm *team) step() {
	tm.clock++
	m, _ := pick(tm, tm.members)
	anyChange, hasAny := pick(tm, m.done.active())
	own, hasOwn := pick(tm, slices.DeleteFunc(m.done.active(), func(name string) bool { return !strings.HasPrefix(name, m.name) }))
	switch roll := tm.IntN(100); {
	case roll < 30:
		tm.integrate(m)
		return
	case roll < 55 && hasAny:
		tm.approve(m, anyChange)
	case roll < 62 && hasOwn:
		phase, _ := pick(tm, simulatedPhases)
		tm.write(m, own, phase)
	case roll < 80 && hasOwn && len(m.done.unapproved(own)) == 0:
		m.run("specwatch", "archive", own, "--yes")
		m.done[deed{kind: archived, subject: own, version: 1}] = true
		tm.counts[archived]++
	case roll < 86 && !hasOwn:
		name := fmt.Sprintf("%s-%03d", m.name, tm.clock)
		for _, phase := range simulatedPhases {
			tm.write(m, name, phase)
		}
		m.run("specwatch", "continue", name)
	case roll < 93:
		const spec = "openspec/specs/locker/spec.md"
		old := fmt.Sprintf("%s says %d\n", m.name, m.done.latest(reworded, m.name, ""))
		m.put(spec, strings.Replace(m.read(spec), old, fmt.Sprintf("%s says %d\n", m.name, tm.clock), 1))
		m.done[deed{kind: reworded, subject: m.name, version: tm.clock}] = true
	default:
		m.put("src/"+m.name+".txt", fmt.Sprintln(tm.clock))
	}
	m.run("git", "add", "-A")
	m.run("git", "commit", "-q", "--allow-empty", "-m", fmt.Sprint("step ", tm.clock))
}

func (tm *team) write(m *member, name, phase string) {
	file, text := phase+".md", fmt.Sprintf("Text %d.\n", tm.clock)
	switch phase {
	case "specs":
		file, text = "specs/locker/spec.md", "## ADDED Requirements\n"+requirement(name, fmt.Sprint("say ", tm.clock))
	case "tasks":
		text = "- [x] " + text
	}
	m.put("openspec/changes/"+name+"/"+file, text)
	m.done[deed{kind: wrote, subject: name, phase: phase, version: tm.clock}] = true
}

func (tm *team) approve(m *member, name string) {
	open := m.done.unapproved(name)
	tm.Shuffle(len(open), func(i, j int) { open[i], open[j] = open[j], open[i] })
	for _, phase := range open[:min(len(open), 1+tm.IntN(4))] {
		m.run("specwatch", "approve", name, phase)
		m.done[deed{approved, name, phase, m.done.latest(wrote, name, phase), m.name}] = true
	}
}

// integrate takes in main by a merge or a rebase, or else lands the branch there by a merge or a squash, whatever check says.
func (tm *team) integrate(m *member) {
	m.run("git", "fetch", "-q")
	tm.compareCheck(m)
	how, _ := pick(tm, []string{"merge", "rebase", "land", "squash"})
	tm.counts[how]++
	switch how {
	case "merge":
		tm.resolving(m, "merge", "origin/main")
	case "rebase":
		tm.resolving(m, "rebase", "origin/main")
	default:
		m.run("git", "checkout", "-q", "--detach", "origin/main")
		tm.resolving(m, "merge", cmp.Or(map[string]string{"squash": "--squash"}[how], "--no-ff"), "work")
		m.run("git", "commit", "-q", "--allow-empty", "-m", how)
		m.run("git", "push", "-q", "origin", "HEAD:main")
		m.run("git", "checkout", "-q", "-B", "work")
		maps.Copy(tm.main, m.done)
	}
	maps.Copy(m.done, tm.main)
	tm.compareTree(m)
	tm.compareCheck(m)
}

// resolving runs a git command to its end, with nothing but mergetool for its conflicts.
func (tm *team) resolving(m *member, args ...string) {
	for {
		out, err := m.command("git", args...).CombinedOutput()
		if err == nil {
			return
		}
		if m.run("git", "ls-files", "--unmerged") == "" {
			m.Fatalf("git %v: %s", args, out)
		}
		tm.counts["mergetool"]++
		m.run("specwatch", "mergetool")
		if args[0] == "rebase" {
			args = []string{"rebase", "--continue"}
		} else {
			args = []string{"commit", "-q", "--allow-empty", "--no-edit"}
		}
	}
}

func (tm *team) compareCheck(m *member) {
	files := strings.Fields(m.run("git", "diff", "--name-only", "--no-renames", "origin/main...HEAD"))
	out, err := m.command("specwatch", "check", "--since", "origin/main").CombinedOutput()
	if want := m.done.failsCheck(files); (err != nil) != want {
		m.Fatalf("step %d: the model says that failing is %v, for %v:\n%s", tm.clock, want, files, out)
	}
	tm.counts[fmt.Sprint("check fails: ", err != nil)]++
}

func (tm *team) compareTree(m *member) {
	if out, err := m.command("git", "grep", "-n", "^<<<<<<<").Output(); err == nil {
		m.Fatalf("step %d: there are markers:\n%s", tm.clock, out)
	}
	spec := m.read("openspec/specs/locker/spec.md")
	var wanted []string
	for _, name := range m.done.subjects(archived) {
		wanted = append(wanted, "Requirement: "+name+"\n", fmt.Sprintf("say %d.", m.done.latest(wrote, name, "specs")))
		if _, err := os.Stat(filepath.Join(m.root, "openspec/changes", name)); err == nil {
			m.Fatalf("step %d: %s is archived, and has a folder", tm.clock, name)
		}
	}
	for _, other := range tm.members {
		wanted = append(wanted, fmt.Sprintf("%s says %d\n", other.name, m.done.latest(reworded, other.name, "")))
	}
	for _, text := range wanted {
		if strings.Count(spec, text) != 1 {
			m.Fatalf("step %d: %q is not once in:\n%s", tm.clock, text, spec)
		}
	}
	for _, name := range m.done.active() {
		tm.compareTicks(m, name)
	}
}

func (tm *team) compareTicks(m *member, name string) {
	var status struct {
		Boxes []struct {
			Verb, Subject, By string
			Ticked            bool
		}
	}
	m.must(json.Unmarshal([]byte(m.run("specwatch", "status", name, "--json")), &status))
	for _, box := range status.Boxes {
		if box.Verb != "approve" || box.Subject == "archive" {
			continue
		}
		var want []string
		for _, other := range tm.members {
			if m.done[deed{approved, name, box.Subject, m.done.latest(wrote, name, box.Subject), other.name}] {
				want = append(want, other.name)
			}
		}
		got := slices.Sorted(slices.Values(strings.Fields(strings.ReplaceAll(box.By, " and ", " "))))
		if box.Ticked != (len(want) > 0) || !slices.Equal(got, want) {
			m.Fatalf("step %d: %s of %s should be approved by %v:\n%s", tm.clock, box.Subject, name, want, m.read("openspec/changes/"+name+"/approvals.md"))
		}
	}
}

// TestATeam has three people edit, approve, archive, merge, rebase and squash at random, through a bare remote.
func TestATeam(t *testing.T) {
	slow(t)
	for seed := range *teamSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			tm := newTeam(t, seed)
			for range *teamSteps {
				tm.step()
			}
			t.Log(tm.counts)
		})
	}
}
