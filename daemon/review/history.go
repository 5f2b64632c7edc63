package review

import (
	"context"
	"strings"

	"specwatch/daemon/query"
	"specwatch/openspec"
)

// historyPage is the commits of one change, or with no name of all.
type historyPage struct {
	Name  openspec.Name
	Steps []query.Step
	pager
}

func historyOf(ctx context.Context, v visit) (historyPage, error) {
	const size = 100
	page := historyPage{Name: openspec.Name(v.params.Get("name"))}
	steps, err := v.Log(ctx, string(page.Name), firstShown(v.params)+size+1)
	page.Steps, page.pager = pageIn(steps, size, v.params)
	return page, err
}

// versionPage is a change as it once was.
type versionPage struct {
	query.Version
	Files []file
}

func versionOf(ctx context.Context, v visit) (versionPage, error) {
	name, commit := openspec.Name(v.params.Get("name")), v.params.Get("commit")
	version, err := v.Version(ctx, name, commit)
	if err == nil && len(version.Documents) == 0 {
		version, err = v.Version(ctx, name, commit+"~1") // that commit archived or dropped it
	}
	page := versionPage{Version: version}
	for _, document := range version.Documents {
		page.Files = append(page.Files, file{Document: document, Name: strings.TrimPrefix(document.Path, name.Dir()+"/"), IsOpen: true})
	}
	for i, edit := range page.Edits {
		page.Edits[i].Path = strings.TrimPrefix(edit.Path, name.Dir()+"/")
	}
	return page, err
}
