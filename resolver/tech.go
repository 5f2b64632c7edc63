package resolver

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// tech is a language, framework or tool that skills are written about.
type tech struct {
	// names are what people call it, in lower case; the first is its own.
	names []string
	// files are the globs that are enough to tell that a file uses it.
	files []string
	// within are the globs that use it in a project that depends on one of the packages.
	within, packages []string
}

const (
	scripts = "*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}"
	markup  = "*.{jsx,tsx,vue,svelte,astro,html,css,scss}"
)

func known(names, files string) *tech {
	return &tech{names: strings.Split(names, ","), files: strings.Fields(files)}
}

func (t *tech) in(within, packages string) *tech {
	t.within, t.packages = strings.Fields(within), strings.Fields(packages)
	return t
}

func (t *tech) term() term { return term(t.names[0]) }

// testing is a side of any language: a skill with it in its name is for test files.
var testing = known("test", "*_test.* *.test.* *.spec.{js,jsx,ts,tsx} test_*.py *_spec.rb *{Test,Tests}.{java,kt,cs,php,swift} **/{test,tests,__tests__,e2e}/** conftest.py")

var techs = []*tech{
	known("go,golang", "*.go go.mod"),
	known("typescript,ts", "*.{ts,tsx,mts,cts} tsconfig*.json"),
	known("javascript,js", "*.{js,jsx,mjs,cjs}"),
	known("python", "*.{py,pyi} pyproject.toml"),
	known("rust", "*.rs Cargo.toml"),
	known("java", "*.java pom.xml"),
	known("kotlin", "*.{kt,kts}"),
	known("swift,swiftui", "*.swift"),
	known("c#,csharp,dotnet,.net,asp.net", "*.{cs,csproj,razor}"),
	known("c++,cpp", "*.{cc,cpp,cxx,hpp}"),
	known("ruby", "*.{rb,erb} Gemfile"),
	known("php", "*.php"),
	known("elixir", "*.{ex,exs,heex}"),
	known("scala", "*.scala"),
	known("dart,flutter", "*.dart"),
	known("lua", "*.lua"),
	known("zig", "*.zig"),
	known("bash,shell", "*.{sh,bash}"),
	known("sql,postgres,postgresql,mysql,sqlite", "*.sql"),
	known("css,scss,sass", "*.{css,scss,sass,less}"),
	known("html", "*.html"),
	known("graphql", "*.{graphql,gql}"),
	known("protobuf,grpc,proto", "*.proto"),
	known("terraform,opentofu", "*.{tf,tfvars}"),
	known("docker,dockerfile", "{Dockerfile,Containerfile}* *.dockerfile {docker-,}compose*.{yml,yaml}"),
	known("kubernetes,k8s,helm", "**/{k8s,kubernetes,helm,charts}/** kustomization.yaml"),
	known("github actions", ".github/workflows/*"),
	known("prisma", "*.prisma"),
	known("vue,nuxt", "*.vue"),
	known("svelte,sveltekit", "*.svelte"),
	known("astro", "*.astro"),
	known("react native,expo", "*.{ios,android,native}.{js,jsx,ts,tsx}").in("*.{jsx,tsx}", "react-native expo"),
	known("react", "*.{jsx,tsx}"),
	known("next.js,nextjs,next js", "next.config.* **/app/**/{page,layout,route,loading}.{js,jsx,ts,tsx}").in("**/{app,pages}/**", "next"),
	known("angular", "*.component.{ts,html} angular.json").in("*.ts", "@angular/core"),
	known("nestjs,nest.js", "nest-cli.json").in("*.ts", "@nestjs/core"),
	known("node.js,nodejs", "").in(scripts, "@types/node express fastify"),
	known("tailwind,tailwindcss", "tailwind.config.*").in(markup, "tailwindcss"),
	known("electron", "electron*.{js,ts}").in(scripts, "electron"),
	known("django,drf", "manage.py").in("*.py", "django"),
	known("fastapi", "").in("*.py", "fastapi"),
	known("flask", "").in("*.py", "flask"),
	known("spring,spring boot", "").in("*.{java,kt}", "spring-boot"),
	known("rails", "**/app/{controllers,models,views}/**/*.{rb,erb}").in("*.{rb,erb}", "rails"),
	known("laravel", "*.blade.php").in("*.php", "laravel"),
	known("phoenix", "*.heex").in("*.{ex,exs}", "phoenix"),
	known("pytest", "test_*.py *_test.py conftest.py"),
	known("playwright", "playwright.config.* **/e2e/**").in("*.spec.{js,ts}", "@playwright/test"),
	known("vitest", "vitest.config.*").in("*.{test,spec}.{js,jsx,ts,tsx}", "vitest"),
	known("jest", "jest.config.*").in("*.{test,spec}.{js,jsx,ts,tsx}", "jest"),
}

var techNamed = func() map[string]*tech {
	named := map[string]*tech{}
	for _, t := range techs {
		for _, name := range t.names {
			named[name] = t
		}
	}
	return named
}()

// fits matches a file against globs; one with no slash is for the name alone, and one that starts with ! excludes.
func fits(file string, globs []string) (isIn bool) {
	for _, glob := range globs {
		glob, excludes := strings.CutPrefix(glob, "!")
		if glob = strings.TrimPrefix(strings.TrimPrefix(glob, "./"), "/"); strings.HasSuffix(glob, "/") {
			glob += "**"
		}
		name := file
		if !strings.Contains(glob, "/") {
			name = path.Base(file)
		}
		// Brackets are as often a route's folder, app/[id]/, as a choice of letters.
		if doublestar.MatchUnvalidated(glob, name) || strings.Contains(glob, "/[") && doublestar.MatchUnvalidated(strings.ReplaceAll(glob, "/[", `/\[`), name) {
			isIn = !excludes
		}
	}
	return isIn
}

// everyday are the names that are ordinary words too.
var everyday = set("go rust swift shell react flask spring rails phoenix dart helm expo proto")

// trade are the words after which an everyday word is the technology: "go tests", "react component".
var trade = set("test tests testing code module modules package packages project service services app application component components hook hooks " +
	"handler server client script scripts crate bean controller route file files library struct function boot state")

// techsIn finds the technologies that some words name, and gives the other words back.
// In a name every word counts; in a sentence, "go" and "spring" need a sign that they are meant.
func techsIn(words []string, sentence bool) (found []*tech, rest []string) {
	for i := 0; i < len(words); i++ {
		word, next := strings.ToLower(words[i]), ""
		if i+1 < len(words) {
			next = strings.ToLower(words[i+1])
		}
		t, pair := techNamed[word+" "+next]
		if pair {
			i++
		} else if t = techNamed[word]; t != nil && sentence && everyday[word] {
			if capital := word != words[i]; !trade[next] && (i == 0 || !capital && !strings.EqualFold(words[i-1], "in")) {
				t = nil
			}
		}
		if t == nil {
			rest = append(rest, words[i])
		} else if !slices.Contains(found, t) {
			found = append(found, t)
		}
	}
	return found, rest
}
