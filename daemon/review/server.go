// Package review is the page on which a person reads changes and decides on
// them. Each request calls the operations of daemon/project.
package review

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"time"

	"specwatch/daemon/state"
	"specwatch/openspec/spec"
)

//go:embed assets templates
var embedded embed.FS

// Server serves a user's page on loopback. One process does that at a time, and any other stands by.
type Server struct {
	user state.User
	// claim and listener are nil until it is this process's turn.
	claim    *state.Held
	listener net.Listener
	news     *news
	shown    *shownParts
	// life ends when Serve is told to, and work is what Serve then waits for.
	life context.Context
	work sync.WaitGroup

	projectsMutex sync.Mutex
	// opened keeps one project for each root, so that all requests share its runner.
	opened map[string]*followed
}

// NewServer takes the user's port, unless another process is serving it. Either way, the address is valid afterwards.
func NewServer(ctx context.Context, user state.User) (*Server, error) {
	if err := user.RequirePerson("open the review page"); err != nil {
		return nil, err
	}
	s := &Server{user: user, news: newNews(), shown: &shownParts{byDigest: map[spec.Digest]part{}}, opened: map[string]*followed{}}
	return s, s.takeTurn(ctx)
}

func (s *Server) takeTurn(ctx context.Context) error {
	var turnErr error
	_, err := s.user.EditPage(ctx, func(page *state.Page) {
		s.claim, turnErr = s.user.ServerLock().TryTake()
		if s.claim != nil {
			s.listener, turnErr = listen(page)
		}
	})
	err = errors.Join(turnErr, err)
	if err != nil {
		s.endTurn()
	}
	return err
}

func (s *Server) endTurn() {
	if s.listener != nil {
		_ = s.listener.Close() // it usually is closed
	}
	if s.claim != nil {
		s.claim.Release()
	}
}

// listen takes the page's port, or else gives it another. The token then
// changes too, since an open tab will have sent it to whatever has that port.
func listen(page *state.Page) (listener net.Listener, err error) {
	// These lie below the ports that a system hands out by itself.
	const firstPort, ports, attempts = 20000, 10000, 20
	for range attempts {
		if page.Port != 0 {
			if listener, err = net.Listen("tcp", hostOf(*page)); err == nil {
				return listener, nil
			}
		}
		page.Port, page.Token = firstPort+rand.IntN(ports), ""
	}
	return nil, fmt.Errorf("the review page has found no port: %w", err)
}

// Serve answers until ctx ends, and lets what is under way finish. It follows some projects from the start.
func (s *Server) Serve(ctx context.Context, roots ...string) error {
	for s.listener == nil {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second / 2):
		}
		if err := s.takeTurn(ctx); err != nil && ctx.Err() == nil {
			return err
		}
	}
	ctx, cancel := context.WithCancel(ctx)
	defer s.endTurn()
	defer s.work.Wait()
	defer cancel()
	s.life = ctx
	for _, root := range roots {
		_, _ = s.follow(root) // its page says what is wrong
	}
	server := &http.Server{
		Handler:           s.guard(s.routes()),
		ReadHeaderTimeout: 10 * time.Second,
		BaseContext:       func(net.Listener) context.Context { return ctx },
	}
	s.work.Go(func() { s.news.watcher.Run(ctx) })
	s.work.Go(func() {
		<-ctx.Done()
		grace, stop := context.WithTimeout(context.Background(), 2*time.Second)
		defer stop()
		_ = server.Shutdown(grace) // a browser may hold a connection that it never uses
	})
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.home)
	mux.Handle("GET /assets/{file}", http.FileServerFS(embedded))
	mux.HandleFunc("GET /news", s.news.stream)
	mux.HandleFunc("GET /p/all/{$}", s.allProjects)
	mux.Handle("GET /p/{project}/{$}", pageOf(s, "board", s.boardOf))
	mux.Handle("GET /p/{project}/change", pageOf(s, "change", s.changeOf))
	mux.Handle("GET /p/{project}/code", pageOf(s, "code", s.codeOf))
	mux.Handle("GET /p/{project}/history", pageOf(s, "history", historyOf))
	mux.Handle("GET /p/{project}/version", pageOf(s, "version", versionOf))
	mux.Handle("GET /p/{project}/specs", pageOf(s, "specs", specsOf))
	mux.Handle("GET /p/{project}/spec", pageOf(s, "spec", specOf))
	mux.Handle("GET /p/{project}/archive", pageOf(s, "archive", archiveOf))
	mux.HandleFunc("GET /p/{project}/file", s.attachment)
	mux.HandleFunc("GET /p/{project}/log", s.log)
	for name, act := range actions {
		mux.Handle("POST /p/{project}/"+name, s.acting(act))
	}
	return mux
}
