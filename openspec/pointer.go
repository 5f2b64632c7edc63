package openspec

import (
	"cmp"
	"maps"
	"slices"

	"specwatch/openspec/diag"
	"specwatch/openspec/disk"
)

// StoreID names a repository that holds a tree for others.
type StoreID string

// PointerIn gives the store that a project's config points to. As in the OpenSpec CLI,
// that counts only where the project has no specs or changes of its own.
func PointerIn(root string) (StoreID, diag.Problems) {
	tree := Tree{Disk: disk.At(root)}
	if tree.Exists(ChangesDir) || tree.Exists(SpecsDir) {
		return "", nil
	}
	config := tree.Config()
	// To go on without the store would make the folders that end the pointing.
	if config.MayPoint && config.Pointer == "" {
		unnamed := diag.Error(diag.BadConfig, 0, "store is not the ID of one store", `Write it as "store: team-plans", or take it out.`)
		return "", append(config.Problems.Errors(), unnamed.In(config.File))[:1]
	}
	return config.Pointer, nil
}

func (c *Config) readStores(root Node) {
	if pointer := root.At("store"); pointer.isScalar() {
		c.Pointer = StoreID(pointer.Text())
	}
	for _, item := range root.At("references").Items() {
		id := StoreID(item.At("id").Text())
		if item.isScalar() {
			id = StoreID(item.Text())
		}
		if id != "" && !slices.Contains(c.References, id) {
			c.References = append(c.References, id)
		}
	}
}

// Over is the config of a project that points to a store. The store's says how changes are written and
// approved, and the project's own says how its code is built. Either fills in what the other leaves out.
func (c Config) Over(store Config) Config {
	c.Schema, c.Context = cmp.Or(store.Schema, c.Schema), joinParagraphs(store.Context, c.Context)
	c.References = slices.Concat(store.References, c.References)
	c.Rules = maps.Clone(c.Rules)
	for phase, rules := range store.Rules {
		c.Rules[phase] = slices.Concat(rules, c.Rules[phase])
	}
	if store.Gates != nil {
		c.Gates, c.GatesLine = store.Gates, store.GatesLine
	}
	c.TDD, c.CommitBranch = c.TDD || store.TDD, c.CommitBranch || store.CommitBranch
	if c.Build == "" && c.Test == "" && c.SetUp == nil {
		c.Build, c.Test, c.SetUp, c.Results = store.Build, store.Test, store.SetUp, store.Results
	}
	c.InPlace, c.ParallelCommands = c.InPlace || store.InPlace, c.ParallelCommands || store.ParallelCommands
	c.Hooks = maps.Clone(c.Hooks)
	for hook, command := range store.Hooks {
		c.Hooks[hook] = cmp.Or(c.Hooks[hook], command)
	}
	c.Problems = slices.Concat(c.Problems, store.Problems)
	return c
}

func joinParagraphs(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}
