package agent

import (
	"os"
	"strings"

	"specwatch/openspec/spec"
)

var (
	secretName = spec.Pattern(`(?i)(?:^|_)(?:key|token|secret|password|passwd|credentials?)$`)
	// keyShape is a key with the prefix that its issuer gives all of them.
	keyShape = spec.Pattern(`\b(?:sk-(?:ant|proj|or)-[\w-]{20,}|sk-\w{32,}|[sr]k_live_\w{16,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|` +
		`xox[abprs]-[\w-]{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|npm_\w{36}|eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]+)`)
	addressPassword = spec.Pattern(`(://[^\s:/@]+:)[^\s/@]+@`)
)

// withoutSecrets hides, in what an agent says, the secrets of its environment and whatever has the shape of a key.
func withoutSecrets(text string) string {
	const hidden, shortest = "[hidden]", 8
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if len(value) >= shortest && strings.Contains(text, value) && secretName().MatchString(name) {
			text = strings.ReplaceAll(text, value, hidden)
		}
	}
	text = addressPassword().ReplaceAllString(text, "${1}"+hidden+"@")
	return keyShape().ReplaceAllString(text, hidden)
}
