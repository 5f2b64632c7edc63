package project

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/gofrs/flock"

	"specwatch/daemon/store"
	"specwatch/openspec"
	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// housing says which store has a project. It lies in the user's state folder, so that every command finds it.
type housing struct {
	// Chosen, from --store, goes before any config. Current is where the files are now.
	Chosen  store.Mode `json:"chosen,omitempty"`
	Current store.Mode `json:"current,omitempty"`
	// Temporary is the folder of the mode none.
	Temporary string `json:"temporary,omitempty"`
}

func (p *Project) housingFile() string { return "stores/" + p.key() + ".json" }

func (p *Project) housing() housing {
	h, _ := recall[housing](disk.At(p.User.State), p.housingFile()) // without it, the files are the project's own
	h.Current = cmp.Or(h.Current, store.OpenSpec)
	return h
}

// Exists reports whether the project has been set up, in its own folder or in another store.
func (p *Project) Exists() bool {
	return openspec.IsRoot(p.Root) || exists(filepath.Join(p.User.State, p.housingFile()))
}

// Files is the folder that holds the openspec/ tree which is worked in.
func (p *Project) Files() string { return p.places().files }

// Store is the mode that has the files now.
func (p *Project) Store() store.Mode { return p.housing().Current }

// Choose makes a mode the project's, whatever its config says. The next operation carries the files over.
func (p *Project) Choose(mode store.Mode) error {
	if err := os.MkdirAll(p.User.State, 0o700); err != nil || mode == "" {
		return err
	}
	h := p.housing()
	h.Chosen = mode
	return remember(disk.At(p.User.State), p.housingFile(), h)
}

// wanted is the mode that the project should be in. While a config is faulty, it stays where it is.
func (s *session) wanted() store.Mode {
	settings := s.settings()
	if s.home.Chosen == "" && (s.config.Problems.Block() || settings.Problems.Block()) {
		return s.home.Current
	}
	return cmp.Or(s.home.Chosen, store.Mode(s.config.Store), settings.Store.Mode, store.OpenSpec)
}

func (s *session) misplaced() bool {
	return s.wanted() != s.home.Current || s.home.Current == store.None && !exists(s.files)
}

func (s *session) rehouseIfDue() (struct{}, error) {
	if !s.misplaced() {
		return struct{}{}, nil
	}
	return struct{}{}, s.rehouse()
}

// rehouse carries the files to the store that is wanted. The session holds the old store's lock, if that has any state.
func (s *session) rehouse() error {
	h, userState := s.home, disk.At(s.User.State)
	h.Current = s.wanted()
	err := os.MkdirAll(s.User.State, 0o700)
	if h.Current == store.None && !exists(h.Temporary) && err == nil {
		h.Temporary, err = os.MkdirTemp("", "specwatch-")
	}
	if err != nil {
		return err
	}
	moved := Outcome{Events: []string{fmt.Sprintf("the store is now %s", h.Current)}}
	if to := s.Project.placesFor(h); to.files != s.files && openspec.IsRoot(s.files) {
		if moved.Warnings, err = s.carry(to); err != nil {
			return fmt.Errorf("cannot carry the files to %s: %w", to.files, err)
		}
		moved.Events[0] += fmt.Sprintf("; the files have been copied to %s, and those in %s are left as they are", to.files, s.files)
	}
	if err := remember(userState, s.housingFile(), h); err != nil {
		return err
	}
	for _, p := range s.lost {
		moved.Warnings = append(moved.Warnings, diag.Warning(p.Code, 0, "nothing was carried over: "+p.Message, "Start Engram, and go back to that store."))
	}
	if s.notice(moved); !exists(s.stateDir()) {
		return nil
	}
	// A daemon watches the old local state.
	return remember(s.state, WakeFile, h)
}

func (s *session) carry(to places) (diag.Problems, error) {
	if err := errors.Join(os.MkdirAll(to.files, 0o700), os.MkdirAll(to.stateDir(), 0o700)); err != nil {
		return nil, err
	}
	tree, err := openspec.Open(to.files)
	if err != nil {
		return nil, err
	}
	defer tree.Close()
	lineageFile := func(folder string) string { return "stores/" + fileName(s.key(), folder) + ".lineage.json" }
	folderOf := func(tree *openspec.Tree, dir string) store.Folder {
		known, _ := recall[store.Lineage](disk.At(s.User.State), lineageFile(dir)) // without it, both versions are kept
		if known == nil || !openspec.IsRoot(dir) {
			known = store.Lineage{}
		}
		return store.Folder{Tree: tree, Lineage: known}
	}
	source, target := folderOf(s.tree, s.files), folderOf(tree, to.files)
	var extras []string
	s.tree.Visit(openspec.Dir, func(file string, _ fs.DirEntry) {
		if !openspec.IsStandard(file) && path.Dir(file) != "." {
			extras = append(extras, file)
		}
	})
	source.Private = s.ignoredIn(openspec.Dir, extras)
	problems, err := store.Carry(source, target)
	if err != nil {
		return problems, err
	}
	// A change that was not live must not become so by moving.
	names, _ := s.tree.Changes()
	for _, name := range names {
		v := s.observe(name)
		v.memory.Seen, v.memory.Parked, v.memory.Approved = fingerprint(v.change), !v.memory.Live, nil
		err = errors.Join(err, remember(disk.At(to.stateDir()), MemoryFile(name), v.memory))
	}
	left, _ := tree.Changes()
	for _, name := range left {
		why := "this was deleted in the other store"
		folder, archived := s.tree.FindArchived(name)
		if archived {
			why = "this has been archived meanwhile, as " + string(folder)
		}
		if !s.tree.Has(name) && (archived || source.Lineage[name.Path(openspec.ProposalFile)] != nil) {
			problems = append(problems, diag.Warning(diag.StaleChange, 0, why, "Delete this folder.").In(name.Dir()))
			m, _ := recall[memory](disk.At(to.stateDir()), MemoryFile(name))
			m.Live, m.Parked, m.Seen = false, true, fingerprint(tree.Load(name))
			err = errors.Join(err, remember(disk.At(to.stateDir()), MemoryFile(name), m))
		}
	}
	return problems, errors.Join(err, remember(disk.At(s.User.State), lineageFile(s.files), source.Lineage), remember(disk.At(s.User.State), lineageFile(to.files), target.Lineage))
}

// nameFile has the project's name in the store, as the config last gave it.
const nameFile = "name.json"

func (s *session) store() store.Store {
	name := s.config.StoreProject
	if name == "" && s.home.Current == store.Engram && !s.tree.Exists(s.config.File) {
		name, _ = recall[string](s.state, nameFile) // the config that gave it went with the working folder
	}
	name = cmp.Or(name, filepath.Base(s.Root))
	return store.Open(s.home.Current, store.Place{Tree: s.tree, State: s.state, Project: name, Server: s.settings().Engram})
}

func (pl places) syncLock() *flock.Flock { return flock.New(filepath.Join(pl.stateDir(), "sync.lock")) }

// elsewhere is the folder with the files, where that is not the project's own.
func (s *session) elsewhere() string {
	if s.files == s.Root {
		return ""
	}
	return s.files
}
