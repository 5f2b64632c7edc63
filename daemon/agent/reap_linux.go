package agent

import (
	"bytes"
	"os"
	"strconv"
	"syscall"

	"specwatch/daemon/state"
	"specwatch/phases"
)

// Reap kills the processes of a run that have left its process group, as
// agents' tools do. They are known by the run's ID in their environment.
func Reap(id phases.RunID) {
	mark := []byte(state.RunVariable + "=" + string(id) + "\x00")
	entries, _ := os.ReadDir("/proc") // without it there is only the group
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		if environment, _ := os.ReadFile("/proc/" + e.Name() + "/environ"); bytes.Contains(environment, mark) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended meanwhile
		}
	}
}
