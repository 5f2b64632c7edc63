package evidence

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// readJest reads jest's --json, which vitest can write too. It holds one test at a time, not the whole document.
func (c *Collector) readJest(file io.Reader) error {
	decoder := json.NewDecoder(file)
	return eachKey(decoder, func(key string) error {
		if key != "testResults" {
			return skipValue(decoder)
		}
		return eachItem(decoder, func() error { return c.readJestFile(decoder) })
	})
}

func (c *Collector) readJestFile(decoder *json.Decoder) error {
	// The file's name comes after its tests.
	var tests []Test
	var outputs []string
	var file struct{ name, status, message string }
	readTest := func() error {
		var test struct {
			AncestorTitles, FailureMessages []string
			Title, Status                   string
		}
		if err := decoder.Decode(&test); err != nil || len(tests) >= 2*maxTests {
			return err
		}
		outcome := cmp.Or(map[string]Outcome{"passed": TestPassed, "failed": TestFailed}[test.Status], TestSkipped)
		name := strings.Join(slices.DeleteFunc(append(test.AncestorTitles, test.Title), isEmpty), nesting)
		tests = append(tests, Test{Name: shortName(name), Outcome: outcome, Language: JavaScript})
		if outcome == TestFailed && len(outputs) < maxFailures {
			outputs = append(outputs, excerptOf(ansi.Strip(strings.Join(test.FailureMessages, "\n"))))
		}
		return nil
	}
	err := eachKey(decoder, func(key string) error {
		switch key {
		case "assertionResults":
			return eachItem(decoder, readTest)
		case "name":
			return decoder.Decode(&file.name)
		case "status":
			return decoder.Decode(&file.status)
		case "message":
			return decoder.Decode(&file.message)
		}
		return skipValue(decoder)
	})
	group := c.fromRoot(file.name)
	if file.status == "failed" && len(outputs) == 0 {
		c.addBroken(group, ansi.Strip(file.message))
	}
	for _, test := range tests {
		output := ""
		if test.Outcome == TestFailed && len(outputs) > 0 {
			output, outputs = outputs[0], outputs[1:]
		}
		test.Group = group
		c.add(test, output)
	}
	return err
}

// fromRoot takes the folder of the run out of a file's name, so that it is the same in every workspace.
func (c *Collector) fromRoot(file string) string {
	slashes := strings.NewReplacer(`\`, "/")
	return strings.TrimPrefix(slashes.Replace(file), path.Clean(slashes.Replace(c.Root))+"/")
}

func eachKey(decoder *json.Decoder, read func(key string) error) error {
	return eachMember(decoder, '{', func() error {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		key, _ := token.(string) // the decoder allows nothing else here
		return read(key)
	})
}

func eachItem(decoder *json.Decoder, read func() error) error { return eachMember(decoder, '[', read) }

func eachMember(decoder *json.Decoder, opener json.Delim, read func() error) error {
	if token, err := decoder.Token(); err != nil || token != opener {
		return cmp.Or(err, errors.New("it is not laid out as jest's results are"))
	}
	for decoder.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := decoder.Token()
	return err
}

func skipValue(decoder *json.Decoder) error {
	for depth := 0; ; {
		token, err := decoder.Token()
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if err != nil || depth == 0 {
			return err
		}
	}
}
