package review

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"

	"specwatch/daemon/state"
	"specwatch/openspec"
)

// Place is something on the page. The zero value is the board of all projects.
type Place struct {
	Root   string
	Change openspec.Name
}

// Address is where a place is, for whoever may approve.
func Address(ctx context.Context, user state.User, place Place) (string, error) {
	var path string
	page, err := user.EditPage(ctx, func(page *state.Page) { path = place.pathIn(page) })
	return originOf(page) + "/" + page.Token + path, err
}

// Ticket is an address that leads to a place once. It is for a browser's command line, which other users can read.
func Ticket(ctx context.Context, user state.User, place Place) (string, error) {
	page, err := user.EditPage(ctx, func(page *state.Page) { page.Ticket = state.Ticket{Secret: rand.Text(), Path: place.pathIn(page)} })
	return originOf(page) + "/" + page.Ticket.Secret, err
}

// ChangeToken ends every address that has been handed out.
func ChangeToken(ctx context.Context, user state.User) error {
	_, err := user.EditPage(ctx, func(page *state.Page) { page.Token, page.Ticket = "", state.Ticket{} })
	return err
}

// pathIn names the place's project, if the page has no name for it yet.
func (p Place) pathIn(page *state.Page) string {
	if p.Root == "" {
		return "/"
	}
	page.Name(p.Root)
	path := "/p/" + url.PathEscape(string(page.NameOf(p.Root))) + "/"
	if p.Change != "" {
		path += changeLink(p.Change)
	}
	return path
}

func changeLink(name openspec.Name) string { return "change?name=" + url.QueryEscape(string(name)) }

func hostOf(page state.Page) string { return fmt.Sprint("127.0.0.1:", page.Port) }

func originOf(page state.Page) string { return "http://" + hostOf(page) }
