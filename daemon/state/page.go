package state

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"specwatch/openspec/spec"
)

// The review page's files lie in a folder of the user's state that only they can enter.
const (
	pageDir  = "page"
	pageFile = pageDir + "/page.json"
)

// AllProjects stands for every project in an address, so none has that name.
const AllProjects ProjectName = "all"

// ProjectName is what the page calls a project.
type ProjectName string

// Page is the address of a user's review page. It outlasts whichever process serves it.
type Page struct {
	Port  int    `json:"port"`
	Token string `json:"token"`
	// Roots has every project that has been shown, so that its name never passes to another.
	Roots map[ProjectName]string `json:"projects"`
	// Ticket leads once to a path of the page. It is for a browser's command line, which other users can read.
	Ticket Ticket `json:"ticket,omitzero"`
}

// Ticket is a secret, and the path that it leads to.
type Ticket struct {
	Secret string `json:"secret"`
	Path   string `json:"path"`
}

// Page reads the address. It has no port before the page has first been served.
func (u User) Page() (Page, error) { return Load[Page](u.StateDisk(), pageFile) }

// EditPage changes the address, which gets a token if it has none, and saves it.
func (u User) EditPage(ctx context.Context, edit func(*Page)) (Page, error) {
	held, err := u.pageLock("edit").Take(ctx)
	if err != nil {
		return Page{}, err
	}
	defer held.Release()
	page, err := u.Page()
	if err != nil {
		return Page{}, err
	}
	edit(&page)
	if page.Token == "" {
		page.Token = rand.Text()
	}
	if err := Save(u.StateDisk(), pageFile, page); err != nil {
		return Page{}, err
	}
	return page, os.Chmod(filepath.Join(u.State, pageFile), 0o600)
}

func (u User) pageLock(name string) Lock { return Lock(filepath.Join(u.State, pageDir, name+".lock")) }

// ServerLock is held by the process that serves the page.
func (u User) ServerLock() Lock { return u.pageLock("server") }

// guestLock is held while the page is to show a project that need not be registered.
func (u User) guestLock(root string) Lock { return u.pageLock(FileName(filepath.Base(root), root)) }

// ShowOnPage has the page show a project until ctx ends, whichever process serves it. Any number may ask for that.
func (u User) ShowOnPage(ctx context.Context, root string) error {
	if _, err := u.EditPage(ctx, func(p *Page) { p.Name(root) }); err != nil {
		return err
	}
	held, err := u.guestLock(root).share()
	if err == nil {
		context.AfterFunc(ctx, held.Release)
	}
	return err
}

// NameOf is "" for a project that has no name yet.
func (p *Page) NameOf(root string) ProjectName {
	for name, other := range p.Roots {
		if other == root {
			return name
		}
	}
	return ""
}

// Name gives a project the name of its folder, with a number if another has that.
func (p *Page) Name(root string) {
	if p.NameOf(root) != "" {
		return
	}
	folder := spec.Slug(filepath.Base(root))
	if folder == "" {
		folder = "project"
	}
	name := ProjectName(folder)
	for number := 2; name == AllProjects || p.Roots[name] != ""; number++ {
		name = ProjectName(fmt.Sprint(folder, "-", number))
	}
	if p.Roots == nil {
		p.Roots = map[ProjectName]string{}
	}
	p.Roots[name] = root
}

// ShownProjects names the registered projects, and those in which specwatch ui is running.
func (u User) ShownProjects(ctx context.Context) (map[ProjectName]string, error) {
	registered, listErr := u.RegisteredRoots()
	page, err := u.Page()
	if err == nil && slices.ContainsFunc(registered, func(root string) bool { return page.NameOf(root) == "" }) {
		page, err = u.EditPage(ctx, func(p *Page) {
			for _, root := range registered {
				p.Name(root)
			}
		})
	}
	shown := map[ProjectName]string{}
	for name, root := range page.Roots {
		if slices.Contains(registered, root) || u.guestLock(root).isShared() {
			shown[name] = root
		}
	}
	return shown, errors.Join(listErr, err)
}
