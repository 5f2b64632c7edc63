package agent

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/state"
)

// Job is one run of an agent.
type Job struct {
	// Process says where and for how long it runs.
	Process
	Program state.Program
	Prompt  string
	Permits Permits
	Project state.Project
	// Top is the folder in which it may edit. FilesElsewhere, if not "", is where the change's files are, outside that.
	Top, FilesElsewhere string
	InWorkspace         bool
	// Ask puts a request for permission to a person, and reports whether they have allowed it before ctx ends.
	Ask func(ctx context.Context, action string) bool
	// Scratch is a folder that lasts as long as the run.
	Scratch string
}

// Run waits for the agent, and ends it if ctx ends first.
func (j Job) Run(ctx context.Context) (Exit, Reply) {
	scratch, err := os.MkdirTemp("", "specwatch-agent-")
	if err != nil {
		return Exit{Failure: "could not start: " + err.Error()}, Reply{}
	}
	defer os.RemoveAll(scratch)
	j.Scratch = scratch
	process, err := j.Prepared()
	if err != nil {
		return Exit{Failure: "could not start: " + err.Error()}, Reply{}
	}
	process.Env = append(process.Env, process.pathToUs()...)
	if j.Program.ACP != "" {
		return j.runOverACP(ctx, process)
	}
	process.Stdin = strings.NewReader(j.Prompt)
	exit := process.Run(ctx)
	return exit, ReadReply(j.Program, exit)
}

// pathToUs adds this program's folder to the child's PATH, where that does not lead to a specwatch.
func (p Process) pathToUs() []string {
	self, err := os.Executable()
	if _, notFound := exec.LookPath("specwatch"); err != nil || notFound == nil {
		return nil
	}
	path := "PATH=" + os.Getenv("PATH")
	if i := slices.IndexFunc(p.Inherited, func(variable string) bool { return strings.HasPrefix(strings.ToUpper(variable), "PATH=") }); i >= 0 {
		path = p.Inherited[i]
	}
	return []string{path + string(os.PathListSeparator) + filepath.Dir(self)}
}
