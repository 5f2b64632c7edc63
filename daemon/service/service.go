package service

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"specwatch/daemon/state"

	"github.com/kardianos/service"
)

// Service is specwatch's entry with the service manager.
type Service struct {
	Definition
	// Owner is the user whose projects it looks after.
	Owner state.User
}

// For is the service that some options mean, for this user.
func For(u state.User, o Options) (*Service, error) {
	c, err := currentCaller(u)
	if err != nil {
		return nil, err
	}
	definition, owner, err := c.plan(o)
	return &Service{definition, owner}, err
}

// managed refuses any manager but the three. With none, the library would fall
// back on a SysV script, which ignores the account and runs as root.
func (s *Service) managed() (service.Service, error) {
	if platform := service.Platform(); platform != "linux-systemd" && platform != "darwin-launchd" && platform != "windows-service" {
		return nil, refusal("this machine has no service manager that specwatch can use (systemd, launchd or Windows)",
			"Start specwatch run from your container's entry point, your session or any supervisor.")
	}
	return service.New(nil, s.config())
}

// State is where the service stands.
type State string

const (
	NotInstalled State = "not installed"
	Stopped      State = "stopped"
	// Starting is a service that the manager has been asked for, but that is not at work.
	Starting State = "starting"
	Running  State = "running"
)

// State asks the manager, and checks its answer against the daemon's own lock.
func (s *Service) State() (State, error) {
	m, err := s.managed()
	if err != nil {
		return "", err
	}
	status, err := m.Status()
	path, _ := s.file(runtime.GOOS)
	switch file, _ := os.Stat(path); {
	case path != "" && file == nil, path == "" && errors.Is(err, service.ErrNotInstalled):
		return NotInstalled, nil
	case status != service.StatusRunning:
		return Stopped, nil
	case s.Owner.IsServed():
		return Running, nil
	}
	return Starting, nil
}

// RunsThisCopy reports whether the installed service names this program.
func (s *Service) RunsThisCopy() bool {
	path, _ := s.file(runtime.GOOS)
	text, _ := os.ReadFile(path) // with no file, it names none
	return strings.Contains(string(text), unitWord(":"+s.Program)) || strings.Contains(string(text), xmlString(s.Program))
}

// Install sets the service up and starts it. Doing so again changes nothing
// unless the definition has changed, and a failure leaves nothing behind.
func (s *Service) Install() error {
	state, err := s.State()
	if err != nil {
		return err
	}
	if strings.Contains(s.Program, string(filepath.Separator)+"go-build") {
		return refusal("this copy of specwatch is one that go run will delete", "Install it first, with install.sh.")
	}
	path, text := s.file(runtime.GOOS)
	if old, _ := os.ReadFile(path); state != NotInstalled && path != "" && string(old) == text {
		return s.Start()
	}
	if err := s.Uninstall(); err != nil {
		return err
	}
	m, err := s.managed()
	if err == nil {
		err = allowLogOn(s.Account)
	}
	if err == nil {
		err = m.Install()
	}
	if err == nil {
		err = s.Start()
	}
	if err != nil {
		_ = s.remove(m) // the first error is the one to tell
		return fmt.Errorf("the service could not be installed, and nothing was left behind: %w", s.explain(err))
	}
	return nil
}

func (s *Service) explain(err error) error {
	switch {
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("%w. A system service takes sudo, or an administrator's terminal", err)
	case runtime.GOOS == "linux" && s.Account == "" && strings.Contains(err.Error(), "exit status"):
		return fmt.Errorf("%w. If systemctl --user status fails too, you have no user manager here: use --system --user NAME, or specwatch run", err)
	}
	return err
}

// Uninstall stops the service and removes it. Projects and their histories stay.
func (s *Service) Uninstall() error {
	state, err := s.State()
	if err != nil || state == NotInstalled {
		return err
	}
	m, err := s.managed()
	if err == nil {
		err = s.remove(m)
	}
	if err != nil {
		return s.explain(err)
	}
	return removeLogs(s.Owner)
}

func (s *Service) remove(m service.Service) error {
	_ = m.Stop() // the library leaves the process running; an error means that it was not
	err := m.Uninstall()
	if path, _ := s.file(runtime.GOOS); err != nil && path != "" {
		// The library gives up before the file where the manager cannot be reached.
		if err = os.Remove(path); errors.Is(err, os.ErrNotExist) {
			return nil
		}
	}
	return err
}

// Start returns once the daemon is at work.
func (s *Service) Start() error {
	state, m, err := s.installed()
	switch {
	case err != nil || state == Running:
		return err
	case state == Stopped && s.Owner.IsServed():
		return refusal("specwatch run is running already, outside the service", "Stop that first.")
	case state == Stopped:
		if err := m.Start(); err != nil {
			return s.explain(err)
		}
	}
	return s.await(true, "the service was started, but the daemon has not come up")
}

// Stop returns once the daemon has ended.
func (s *Service) Stop() error {
	state, m, err := s.installed()
	if err != nil || state == Stopped {
		return err
	}
	if err := m.Stop(); err != nil {
		return s.explain(err)
	}
	return s.await(false, "the service was stopped, but the daemon is still running")
}

// Restart stops the service, if it is running, and starts it.
func (s *Service) Restart() error {
	if err := s.Stop(); err != nil {
		return err
	}
	return s.Start()
}

func (s *Service) installed() (State, service.Service, error) {
	state, err := s.State()
	if err == nil && state == NotInstalled {
		err = refusal("the service is not installed", "Run specwatch service install.")
	}
	if err != nil {
		return state, nil, err
	}
	m, err := s.managed()
	return state, m, err
}

func (s *Service) await(serving bool, otherwise string) error {
	for deadline := time.Now().Add(15 * time.Second); s.Owner.IsServed() != serving; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return refusal(otherwise, "See specwatch service logs, and the service manager's own log.")
		}
	}
	return nil
}
