package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"specwatch/daemon/store"
	"specwatch/gitstore/clone"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
	"specwatch/openspec/spec"
	"specwatch/phases"
)

// places are where a project's files, history and local state lie.
type places struct {
	home  housing
	files string
	// clone is the one that has the files; nil outside git, and where they are not in the project.
	clone *clone.Clone
	dir   string
	// due is where dir belongs, if it was made before git init.
	due string
}

func (p *Project) places() places { return p.placesFor(p.housing()) }

func (p *Project) placesFor(home housing) places {
	switch own := filepath.Join(p.User.State, string(home.Current), p.key()); home.Current {
	case store.Engram:
		return places{home: home, files: filepath.Join(own, "files"), dir: own}
	case store.None:
		return places{home: home, files: home.Temporary, dir: own}
	default:
	}
	pl := places{home: home, files: p.Root, clone: p.Git(), dir: filepath.Join(p.User.State, "projects", p.key())}
	if pl.clone != nil {
		inGit := filepath.Join(pl.clone.CommonDir(), "specwatch", pl.clone.Key())
		if exists(pl.dir) && !exists(inGit) {
			pl.due = inGit
		} else {
			pl.dir = inGit
		}
	}
	return pl
}

// key names the project in the user's state folder.
func (p *Project) key() string { return fileName(filepath.Base(p.Root), p.Root) }

// fileName is readable, short, safe on any system, and unique to whole.
func fileName(label, whole string) string {
	return spec.Slug(diag.Shorten(label, 40)) + "-" + string(phases.DigestOf(whole))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// history lies with the temporary files where nothing is to be kept.
func (pl places) history() string {
	if pl.home.Current == store.None {
		return filepath.Join(pl.files, "history.git")
	}
	return filepath.Join(pl.dir, "history.git")
}

func (pl places) prepareState() error { return os.MkdirAll(pl.stateDir(), 0o700) }

func (pl places) stateDir() string { return filepath.Join(pl.dir, "state") }

// moveIntoGit copies, since the two may be on different disks.
func (pl places) moveIntoGit(lock *flock.Flock) error {
	staging := pl.due + ".new"
	err := os.RemoveAll(staging)
	if err == nil {
		err = copyDurably(pl.dir, staging)
	}
	if err == nil {
		err = disk.At(filepath.Dir(pl.due)).Move(filepath.Base(staging), filepath.Base(pl.due))
	}
	if err != nil {
		return fmt.Errorf("cannot move the history into %s: %w", pl.due, err)
	}
	return errors.Join(lock.Unlock(), os.RemoveAll(pl.dir))
}

func copyDurably(from, to string) error {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return err
	}
	source, target := os.DirFS(from), disk.At(to)
	return fs.WalkDir(source, ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || strings.HasSuffix(name, "lock"):
			return err
		case e.IsDir():
			return target.MakeDir(name)
		}
		data, err := fs.ReadFile(source, name)
		if err != nil {
			return err
		}
		return target.Write(name, data)
	})
}
