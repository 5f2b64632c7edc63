package review

import (
	"context"
	"crypto/subtle"
	"net/http"
	"strings"

	"specwatch/daemon/state"
)

const policyHeader = "Content-Security-Policy"

var guardingHeaders = map[string]string{
	policyHeader: "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; " +
		"img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"X-Content-Type-Options":       "nosniff",
	"Referrer-Policy":              "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"X-DNS-Prefetch-Control":       "off",
	"Cache-Control":                "no-store",
}

// guard lets through the requests that come from the page and have the token, which it reads afresh for each.
// The token is the first part of every path, since a cookie would also go to every other port of this host.
func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range guardingHeaders {
			w.Header().Set(name, value)
		}
		if !s.comesFromPage(r) {
			http.Error(w, "This request does not come from the review page.", http.StatusForbidden)
			return
		}
		page, _ := s.user.Page() // one that cannot be read has no secret to match
		secret, _, hasPath := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case isSecret(secret, page.Token) && hasPath:
			s.news.recheck("token", func() bool { return s.hasToken(page.Token) })
			http.StripPrefix("/"+page.Token, next).ServeHTTP(w, r)
		case isSecret(secret, page.Token):
			http.Redirect(w, r, "/"+page.Token+"/", http.StatusFound)
		case isSecret(secret, page.Ticket.Secret) && s.useUpTicket(r.Context(), secret):
			http.Redirect(w, r, "/"+page.Token+page.Ticket.Path, http.StatusFound)
		default:
			http.Error(w, "This address does not work any more. Run specwatch ui for the one that does.", http.StatusForbidden)
		}
	})
}

func (s *Server) comesFromPage(r *http.Request) bool {
	host, origin := s.listener.Addr().String(), r.Header.Get("Origin")
	isNavigation := origin == "" && r.Method == http.MethodGet
	return r.Host == host && (isNavigation || origin == "http://"+host)
}

func isSecret(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (s *Server) hasToken(token string) bool {
	page, _ := s.user.Page() // one that cannot be read has none
	return page.Token == token
}

// useUpTicket reports whether the ticket was still there.
func (s *Server) useUpTicket(ctx context.Context, secret string) (wasThere bool) {
	_, err := s.user.EditPage(ctx, func(page *state.Page) {
		if wasThere = page.Ticket.Secret == secret; wasThere {
			page.Ticket = state.Ticket{}
		}
	})
	return wasThere && err == nil
}
