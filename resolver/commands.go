package resolver

import (
	"path"
	"slices"
	"strings"

	"specwatch/openspec"
)

// Commands are how a project is built and tested. The test command reports each test, in its output or in Results.
type Commands struct {
	Build, Test openspec.Command
	Results     string
}

// ResultsName begins the name of a file of results that is written only for specwatch, and removed once it has been read.
const ResultsName = ".specwatch-results"

const (
	xmlResults  = ResultsName + ".xml"
	jsonResults = ResultsName + ".json"
)

var (
	goCommands    = Commands{Build: "go build ./...", Test: "go test -json ./..."}
	cargoCommands = Commands{Build: "cargo build", Test: "cargo test --no-fail-fast"}
	mavenCommands = Commands{Build: "mvn -q compile", Test: "mvn -q test", Results: "**/target/surefire-reports/TEST-*.xml"}
	// Gradle writes no results for tests that it finds up to date, or in its cache.
	gradleCommands = Commands{
		Build: "./gradlew assemble", Test: "./gradlew cleanTest test --no-build-cache --continue", Results: "**/build/test-results/**/*.xml",
	}
)

func pytestCommands(hasUV bool) Commands {
	runner := "python -m pytest"
	if hasUV {
		runner = "uv run pytest"
	}
	return Commands{Test: openspec.Command(runner + " --junitxml=" + xmlResults), Results: xmlResults}
}

// nodeTestCommands adds flags to a package's test script, if the last thing that it runs is a runner whose results can be read.
func nodeTestCommands(manager, script string) Commands {
	run := manager + " run test"
	passOn := run + " "
	if manager == "npm" {
		passOn += "-- "
	}
	steps := strings.Split(script, "&&")
	last := strings.Fields(steps[len(steps)-1])
	runs := func(program string) bool {
		return slices.ContainsFunc(last, func(word string) bool { return strings.TrimSuffix(path.Base(word), ".js") == program })
	}
	switch {
	case runs("vitest"):
		flags := "--watch=false --reporter=default --reporter=junit --outputFile.junit=" + xmlResults
		return Commands{Test: openspec.Command(passOn + flags), Results: xmlResults}
	case runs("jest"):
		return Commands{Test: openspec.Command(passOn + "--json --outputFile=" + jsonResults), Results: jsonResults}
	case runs("node") && runs("--test") && !strings.Contains(script, "--test-reporter"):
		// Node takes flags only before the files, so the script is run here as it stands, with one more.
		before, after, _ := strings.Cut(script, "node ")
		if !strings.Contains(before, "&&") {
			return Commands{Test: openspec.Command(before + "node --test-reporter=tap " + after)}
		}
	}
	return Commands{Test: openspec.Command(run)}
}
