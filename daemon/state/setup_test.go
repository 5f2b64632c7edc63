package state

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"specwatch/openspec"
)

func TestWhichSetUpIsProposed(t *testing.T) {
	for _, c := range []struct {
		root, files string
		want        openspec.Command
	}{
		{".", "go.mod", ""},
		{".", "package-lock.json", ""},
		{".", "package.json", "npm install --no-package-lock"},
		{".", "package.json package-lock.json", "npm ci"},
		{".", "package.json package-lock.json pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
		{".", "pyproject.toml uv.lock requirements.txt", "uv sync --frozen"},
		{".", "package.json package-lock.json uv.lock", "npm ci && uv sync --frozen"},
		{".", "uv.lock web/package.json", "uv sync --frozen"},
		{".", "api/pyproject.toml api/uv.lock web/package.json web/package-lock.json", "(cd api && uv sync --frozen) && (cd web && npm ci)"},
		{".", "apps/web/package.json apps/web/package-lock.json", "(cd apps/web && npm ci)"},
		{".", "node_modules/package.json .hidden/package.json -flag/package.json a;b/package.json far/too/deep/package.json", ""},
		{".", "package.json ../yarn.lock", "npm install --no-package-lock"},
		{"apps/web", "apps/web/package.json yarn.lock", "yarn install --frozen-lockfile"},
	} {
		top := filepath.Join(t.TempDir(), "clone")
		for file := range strings.FieldsSeq(c.files + " .git/HEAD") {
			name := filepath.Join(top, file)
			if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(name, nil, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := proposeSetUp(filepath.Join(top, c.root)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.files, got, c.want)
		}
	}
}
