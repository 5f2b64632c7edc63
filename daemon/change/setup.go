package change

import (
	"context"

	"specwatch/daemon/state"
	"specwatch/daemon/store"
)

// Init sets up the tree and a config, and lists the files that it wrote. It overwrites nothing.
func (e *Engine) Init(ctx context.Context, commands store.FoundCommands) (written []string, err error) {
	r, err := e.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.SetUp(ctx, commands)
}

// Prepare makes whichever of the tree's folders are missing.
func (e *Engine) Prepare(ctx context.Context) error {
	r, err := e.Open(ctx)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.Tree.Prepare()
}

// Adopt makes a project ready for a daemon: in the store chosen, if one is, and set up if it is not yet.
func (e *Engine) Adopt(ctx context.Context, mode state.StoreMode) error {
	existed := e.Exists()
	if err := e.ChooseStore(mode); err != nil {
		return err
	}
	if existed {
		return e.Prepare(ctx)
	}
	_, err := e.Init(ctx, store.SuggestCommands)
	return err
}

// Trust allows exactly these grants, which a person has just been shown.
func (e *Engine) Trust(ctx context.Context, shown []state.Grant) error {
	if err := e.User.RequirePerson("trust a project"); err != nil {
		return err
	}
	_, err := transact(ctx, e, func(r *Reader) (struct{}, error) {
		w, err := r.beginWrite(ctx)
		if err != nil {
			return struct{}{}, err
		}
		defer w.end()
		return struct{}{}, w.SaveTrust(shown)
	})
	return err
}
