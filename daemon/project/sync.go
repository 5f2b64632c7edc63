package project

import (
	"context"
	"fmt"
	"strings"

	"specwatch/daemon/store"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/phases"
	"specwatch/resolver"
)

// contextFile has what another tool's agent has noted of the project in the store.
const contextFile = "context.json"

// Sync saves to the project's store, and takes in what others have saved
// there. It holds no lock that other work needs, so a slow store holds up nothing.
func (p *Project) Sync(ctx context.Context) (store.Report, error) {
	return read(p, func(s *session) (store.Report, error) { return s.sync(ctx) })
}

func (s *session) sync(ctx context.Context) (store.Report, error) {
	if !s.home.Current.Remote() {
		return store.Report{}, nil
	}
	lock := s.syncLock()
	if err := s.prepareState(); err != nil {
		return store.Report{}, err
	}
	if err := lock.Lock(); err != nil {
		return store.Report{}, err
	}
	defer lock.Close()
	if s.tree.Exists(s.config.File) {
		if err := remember(s.state, nameFile, s.config.StoreProject); err != nil {
			return store.Report{}, err
		}
	}
	registry, _ := s.tree.Read(resolver.RegistryFile, disk.MaxParsed) // there may be none
	report, err := s.store().Sync(ctx, store.Notes{Context: s.config.Context, Registry: registry.Text(), State: s.stateNote})
	if err == nil && (report.Context != "" || s.state.Exists(contextFile)) {
		err = remember(s.state, contextFile, report.Context)
	}
	return report, err
}

// stateNote is a change's state in the shape that Agent Teams Lite's orchestrator recovers from.
func (s *session) stateNote(name openspec.Name) string {
	status := s.status(s.weigh(s.load(name), phases.Request{}))
	var note strings.Builder
	fmt.Fprintf(&note, "change: %q\nphase: %s\nartifact_store: %s\nartifacts:\n", name, status.Current(), s.home.Current)
	for _, p := range status.Phases {
		fmt.Fprintf(&note, "  %s: %t\n", p.ID, p.State == phases.Done)
	}
	fmt.Fprintf(&note, "tasks_done: %d\ntasks_total: %d\nnext: %q\n", status.Tasks.Done, status.Tasks.Total, status.Next)
	return note.String()
}

// CatchUp is Sync for a front end, where there may be no daemon to do it. A
// store that is down is no error: status shows what has not been saved.
func (p *Project) CatchUp(ctx context.Context) {
	if !p.Store().Remote() || p.Watching() {
		return
	}
	if report, _ := p.Sync(ctx); len(report.Events)+len(report.Problems) > 0 {
		p.notice(Outcome{Events: report.Events, Warnings: report.Problems})
	}
}

// storeProblems says what stands between the files and their store.
func (s *session) storeProblems() (unsaved []string, problems diag.Problems) {
	if !s.home.Current.Remote() {
		return nil, nil
	}
	unsaved, why := s.store().Unsaved()
	if why != "" {
		problems = diag.Problems{diag.Warning(diag.StoreDown, 0, fmt.Sprintf("%s; files not saved there yet: %d", why, len(unsaved)),
			"Work goes on, and they are saved once it answers. Start it with engram serve.")}
	}
	return unsaved, append(problems, s.lost...)
}

// recoverFiles brings back a working folder that has been lost. Until that works, nothing is archived.
func (s *session) recoverFiles() {
	if s.home.Current != store.Engram || !s.store().Lost() {
		return
	}
	report, err := s.sync(context.Background())
	if s.store().Lost() {
		s.lost = diag.Problems{diag.Error(diag.StoreLost, 0, fmt.Sprint("the working folder is gone, and cannot be brought back yet: ", err), "Start Engram.")}
		return
	}
	s.notice(Outcome{Events: report.Events, Warnings: report.Problems})
	s.configure()
}
