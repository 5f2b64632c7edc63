package store

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"specwatch/daemon/state"
	"specwatch/gitstore/gitcmd"
	"specwatch/openspec/disk"
)

// engramsNameFile has, in the local state, what Engram itself called the project at the first sync.
const engramsNameFile = "engram-name.json"

// takeEngramsName has a project with no name in its config go by the one that Engram's own tools give it.
// Rows that were saved under its folder's name are taken in first, and stay where they are.
func (f *Folder) takeEngramsName(ctx context.Context, notes notes) (Report, error) {
	configured, _ := state.Load[string](f.State, nameFile) // there may be none
	if f.Config.StoreProject != "" || configured != "" || f.State.Exists(engramsNameFile) {
		return Report{}, nil
	}
	former, name := f.mirror(), f.engramsName(ctx)
	if name != former.client.project && former.mayHaveLatestRows(ctx, name) {
		if err := former.sync(ctx, notes); err != nil {
			return former.report, err
		}
	}
	return former.report, f.saveText(engramsNameFile, name)
}

// mayHaveLatestRows is false if this clone has saved nothing, and there are no rows of ours or they have moved to the other name.
func (m *mirror) mayHaveLatestRows(ctx context.Context, otherName string) bool {
	if _, err := m.open(); err != nil || len(m.saved.Topics)+len(m.saved.Copies) > 0 {
		return true
	}
	hasRowsOfOurs := func(c *client) (bool, error) {
		topics, topicsErr := c.list(ctx, shared)
		copies, copiesErr := c.list(ctx, personal)
		return copies[editionKey].ID != 0 || slices.ContainsFunc(slices.Collect(maps.Values(topics)), observation.ours), cmp.Or(topicsErr, copiesErr)
	}
	hasOld, oldErr := hasRowsOfOurs(m.client)
	hasNew, newErr := hasRowsOfOurs(&client{server: m.client.server, project: otherName})
	return oldErr != nil || newErr != nil || hasOld && !hasNew
}

// engramsName is the one in .engram/config.json, or else the repository's at origin. A project
// in a subfolder keeps its folder's name, or it would share its rows with those beside it.
func (f *Folder) engramsName(ctx context.Context) string {
	var config struct {
		Name string `json:"project_name"`
	}
	file, _ := disk.At(f.Root).Read(".engram/config.json", disk.MaxParsed) // Engram reports one that is faulty
	_ = json.Unmarshal([]byte(file.Text()), &config)
	name := strings.TrimSpace(config.Name)
	if name == "" && state.Exists(filepath.Join(f.Root, ".git")) {
		address, _ := gitcmd.New(ctx, f.Root, "config", "--get", "remote.origin.url").Line() // there may be no origin
		address = strings.TrimSuffix(strings.TrimRight(address, "/"), ".git")
		name = address[strings.LastIndexAny(address, `/\:`)+1:]
	}
	return cmp.Or(strings.ToLower(name), filepath.Base(f.Root))
}
