// Package review is the page on which a person reads changes and decides on
// them. Each request calls the operations of daemon/project.
package review

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"embed"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"specwatch/daemon/project"
	"specwatch/daemon/state"
)

//go:embed assets templates
var embedded embed.FS

// Server serves the page for some projects, on loopback.
type Server struct {
	user     state.User
	roots    []string
	listener net.Listener
	// The token is the first part of every path. A cookie would also go to every other port of this host.
	token, ticket string
	ticketUsed    atomic.Bool
	news          *news
	// life ends when Serve is told to, and work is what Serve then waits for.
	life context.Context
	work sync.WaitGroup

	projectsMutex sync.Mutex
	// opened keeps one project for each root, so that all requests share its runner.
	opened map[string]*project.Project
}

// Listen takes a free port.
func Listen(user state.User, roots []string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return &Server{
		user: user, roots: roots, listener: listener, token: rand.Text(), ticket: rand.Text(),
		news: newNews(), opened: map[string]*project.Project{},
	}, nil
}

func (s *Server) origin() string { return "http://" + s.listener.Addr().String() }

// Address is where the page is, for whoever may approve.
func (s *Server) Address() string { return s.origin() + "/" + s.token + "/" }

// Ticket leads to the address once. It is for a browser's command line, which other users can read.
func (s *Server) Ticket() string { return s.origin() + "/" + s.ticket }

// Serve answers until ctx ends, and lets what is under way finish.
func (s *Server) Serve(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer s.work.Wait()
	defer cancel()
	s.life = ctx
	for _, root := range s.roots {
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
	home := "p/all/"
	if len(s.roots) == 1 {
		home = "p/0/"
	}
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler(s.Address()+home, http.StatusFound))
	mux.Handle("GET /assets/{file}", http.FileServerFS(embedded))
	mux.HandleFunc("GET /news", s.news.stream)
	mux.HandleFunc("GET /p/all/{$}", s.projects)
	mux.Handle("GET /p/{project}/{$}", pageOf(s, "board", s.boardOf))
	mux.Handle("GET /p/{project}/change", pageOf(s, "change", s.changeOf))
	mux.Handle("GET /p/{project}/specs", pageOf(s, "specs", specsOf))
	mux.Handle("GET /p/{project}/spec", pageOf(s, "spec", specOf))
	mux.HandleFunc("POST /p/{project}/tick", s.tick)
	return http.StripPrefix("/"+s.token, mux)
}

const policy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
	"img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin",
			"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin", "X-DNS-Prefetch-Control": "off", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		first, _, more := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		is := func(secret string) bool { return subtle.ConstantTimeCompare([]byte(first), []byte(secret)) == 1 }
		switch origin := r.Header.Get("Origin"); {
		case r.Host != s.listener.Addr().String(), origin != s.origin() && (origin != "" || r.Method != http.MethodGet):
			http.Error(w, "This request does not come from the review page.", http.StatusForbidden)
		case is(s.token) && more:
			next.ServeHTTP(w, r)
		case is(s.token), is(s.ticket) && !s.ticketUsed.Swap(true):
			http.Redirect(w, r, s.Address(), http.StatusFound)
		default:
			http.Error(w, "Use the address that specwatch ui printed.", http.StatusForbidden)
		}
	})
}
