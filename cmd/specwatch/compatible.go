package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"specwatch/daemon/project"
	"specwatch/daemon/state"
	"specwatch/openspec"
	"specwatch/openspec/diag"
)

// Six commands take the flags of the OpenSpec CLI's like commands and give its JSON fields, so that a script written for it keeps working.

// rootSource says how a tree was chosen.
type rootSource string

const (
	nearestRoot  rootSource = "nearest"
	namedStore   rootSource = "store"
	pointedStore rootSource = "declared"
	defaultStore rootSource = "global_default"
)

// treeRoot is the folder whose openspec/ a command has worked in.
type treeRoot struct {
	Path    string           `json:"path"`
	Source  rootSource       `json:"source"`
	StoreID openspec.StoreID `json:"store_id,omitempty"`
}

// takeStore gives a command --store, and has it use the default store where there is no project.
func (a *app) takeStore(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().StringVar((*string)(&a.store.StoreID), "store", "", "work in the OpenSpec store with this `ID`")
	cmd.PreRun = func(*cobra.Command, []string) {
		user := state.CurrentUser()
		if a.store.StoreID != "" {
			a.store.Source = namedStore
		} else if _, err := user.FindProject(a.dir); err != nil {
			a.store = treeRoot{Source: defaultStore, StoreID: user.DefaultStore()}
		}
	}
	return cmd
}

func (a *app) rootOf(p *project.Project) treeRoot {
	switch paths := p.Paths(); {
	case a.store.StoreID != "":
		return treeRoot{paths.Files, a.store.Source, a.store.StoreID}
	case paths.Shared.ID != "":
		return treeRoot{paths.Files, pointedStore, paths.Shared.ID}
	default:
		return treeRoot{Path: paths.Files, Source: nearestRoot}
	}
}

// failure is the JSON of a command that has failed. A script may read the field that has the result first, so that is there, and empty.
type failure struct {
	Archive json.RawMessage `json:"archive,omitempty"`
	Change  json.RawMessage `json:"change,omitempty"`
	Changes json.RawMessage `json:"changes,omitempty"`
	Status  diag.Problems   `json:"status"`
}

func failureOf(command string, problems diag.Problems) failure {
	f := failure{Status: problems}
	switch command {
	case "archive":
		f.Archive = json.RawMessage("null")
	case "new":
		f.Change = json.RawMessage("null")
	case "list":
		f.Changes = json.RawMessage("[]")
	}
	return f
}

// hide keeps flags out of the help that only a script for the OpenSpec CLI needs.
func hide(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cmd.Flags().Lookup(flag).Hidden = true
	}
}

// accept adds hidden switches that ask for what is done anyway.
func accept(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cmd.Flags().Bool(flag, false, "")
	}
	hide(cmd, flags...)
}

// choiceFlag is a flag that takes one of a few words.
type choiceFlag[T ~string] struct {
	chosen  *T
	choices []T
}

func oneOf[T ~string](chosen *T, choices ...T) choiceFlag[T] { return choiceFlag[T]{chosen, choices} }

func (f choiceFlag[T]) String() string { return string(*f.chosen) }

func (f choiceFlag[T]) Type() string {
	var words []string
	for _, choice := range f.choices {
		words = append(words, string(choice))
	}
	return strings.Join(words, "|")
}

func (f choiceFlag[T]) Set(text string) error {
	if !slices.Contains(f.choices, T(text)) {
		return fmt.Errorf("it takes %s", strings.ReplaceAll(f.Type(), "|", " or "))
	}
	*f.chosen = T(text)
	return nil
}
