package main

import (
	"cmp"
	"context"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker in a release build.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "dev")
	}
	return cmp.Or(release, "dev")
}

type build struct {
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version",
		Example: "  specwatch version --json",
		Args:    cobra.NoArgs,
		RunE: run(a, func(context.Context, []string) (build, error) {
			return build{version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}, nil
		}, func(b build) { a.out.line(plain, "specwatch ", b.Version, " (", b.Go, ", ", b.Platform, ")") }),
	}
}
