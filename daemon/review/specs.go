package review

import (
	"context"
	"html/template"
	"strings"

	"specwatch/daemon/query"
	"specwatch/openspec"
	"specwatch/openspec/merge"
)

// specsPage is the list of main specs, or what a search has found in them.
type specsPage struct {
	Domains []merge.Domain
	search
}

func specsOf(ctx context.Context, v visit) (page specsPage, err error) {
	page.search, err = searchWith(ctx, v.SearchSpecs, v.params)
	if page.Query == "" {
		page.Domains, err = v.Domains(ctx)
	}
	return page, err
}

// specPage is a whole main spec. Under its headings stand each requirement's origin and each scenario's proof.
type specPage struct {
	query.WholeSpec
	HTML template.HTML
	// Standings counts the scenarios, the best first.
	Standings []standing
}

type standing struct {
	State query.Standing
	Count int
}

func specOf(ctx context.Context, v visit) (specPage, error) {
	whole, err := v.WholeSpec(ctx, v.params.Get("domain"))
	if err != nil {
		return specPage{}, err
	}
	document := documentAt(whole.Path, whole.Text)
	document.Name, document.After = "line", map[int]template.HTML{}
	for _, origin := range whole.Origins {
		if origin.Last != nil {
			document.After[origin.Line] = fragment("origin", origin.Last)
		}
	}
	counts := map[query.Standing]int{}
	for line, proof := range whole.Proofs {
		document.After[line] = fragment("proof", proof)
		counts[proof.State]++
	}
	page := specPage{WholeSpec: whole, HTML: document.HTML()}
	for _, state := range query.Standings {
		if counts[state] > 0 {
			page.Standings = append(page.Standings, standing{state, counts[state]})
		}
	}
	return page, nil
}

// fragment renders a template that is to stand inside rendered Markdown.
func fragment[T any](name string, data T) template.HTML {
	var out strings.Builder
	if err := templates().ExecuteTemplate(&out, name, data); err != nil {
		return template.HTML(template.HTMLEscapeString(err.Error()))
	}
	return template.HTML(out.String())
}

// archivePage is the list of archived changes, or what a search has found in them.
type archivePage struct {
	Folders []archived
	Count   int
	search
}

type archived struct {
	Folder, Name openspec.Name
	Date         string
}

func archiveOf(ctx context.Context, v visit) (page archivePage, err error) {
	const size = 100
	page.search, err = searchWith(ctx, v.SearchArchives, v.params)
	if page.Query != "" {
		return page, err
	}
	folders, err := v.Archives(ctx)
	page.Count = len(folders)
	folders, page.pager = pageIn(folders, size, v.params)
	for _, folder := range folders {
		date, name := openspec.SplitDate(folder)
		page.Folders = append(page.Folders, archived{folder, name, date})
	}
	return page, err
}
