package evidence

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"html"
	"io"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// readJUnit takes every testcase, at any depth: node:test has some outside any suite.
func (c *Collector) readJUnit(file *bufio.Reader) error {
	decoder := xml.NewDecoder(&shortTexts{source: file})
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // it has been decoded
	var suites []string
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch element := token.(type) {
		case xml.StartElement:
			switch element.Name.Local {
			case "testsuite":
				suites = append(suites, attribute(element, "name"))
			case "testcase":
				err = c.readTestCase(decoder, element, suites)
			}
		case xml.EndElement:
			if element.Name.Local == "testsuite" && len(suites) > 0 {
				suites = suites[:len(suites)-1]
			}
		}
		if err != nil {
			return err
		}
	}
}

// attribute undoes the second escaping that node:test gives quotes.
func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return html.UnescapeString(a.Value)
		}
	}
	return ""
}

func (c *Collector) readTestCase(decoder *xml.Decoder, start xml.StartElement, suites []string) error {
	test := junitTest(attribute(start, "classname"), attribute(start, "name"), suites)
	var reason, printed excerpt
	into := &printed
	for depth := 1; depth > 0; {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch element := token.(type) {
		case xml.StartElement:
			depth++
			into = &printed
			switch element.Name.Local {
			case "failure", "error":
				test.Outcome, into = TestFailed, &reason
				reason.add(attribute(element, "message") + "\n")
			case "skipped":
				test.Outcome = TestSkipped // a test that is marked as to do has a failure too
			}
		case xml.EndElement:
			depth--
		case xml.CharData:
			into.add(string(element))
		}
	}
	c.add(test, reason.String()+"\n"+strings.TrimSpace(printed.String()))
	return nil
}

// junitTest works out a test's group and name, which each runner spreads over the attributes in its own way.
func junitTest(class, name string, suites []string) Test {
	test := Test{Group: class, Name: name, Outcome: TestPassed}
	isOwn := func(suite string) bool { return suite == class || suite == "" || suite == "pytest" }
	switch {
	case class == "test": // node:test, whose suites are those of describe
		test.Group, test.Language = "", JavaScript
		test.Name = strings.Join(append(slices.DeleteFunc(slices.Clone(suites), isEmpty), name), nesting)
	case slices.Contains(suites, "pytest"):
		test.Language = Python
	case languageOf(class) != "" && path.Ext(class) != "":
		test.Language = languageOf(class)
	case class == "" && !slices.ContainsFunc(suites, isOwn):
		test.Group = strings.Join(suites, nesting)
	}
	return test
}

// shortTexts passes XML on with each text cut short, since the decoder holds a whole one in memory. It
// also leaves out what XML forbids and tests print all the same, such as the escapes of colours.
type shortTexts struct {
	source *bufio.Reader
	// closer ends the CDATA section or comment that is open, if one is.
	closer             string
	isInTag, isInValue bool
	length             int
}

const maxText = 16 << 10

func (s *shortTexts) Read(p []byte) (n int, err error) {
	for n+len("<![CDATA[") <= len(p) {
		if mark := s.readMark(); mark != "" {
			n += copy(p[n:], mark)
			s.length = 0
			continue
		}
		r, _, err := s.source.ReadRune()
		if err != nil {
			return n, err
		}
		s.length++
		isAllowed := r >= ' ' && r < 0xFFFE || r > 0xFFFF || r == '\n' || r == '\t'
		if isAllowed && s.length <= maxText {
			n += utf8.EncodeRune(p[n:], r)
		}
	}
	return n, nil
}

// readMark reads what ends a text or an attribute's value, if that comes next.
func (s *shortTexts) readMark() string {
	ahead, _ := s.source.Peek(len("<![CDATA[")) // less is left at the end
	if len(ahead) == 0 || !bytes.ContainsAny(ahead[:1], `<>]-"`) {
		return ""
	}
	mark := ""
	switch text := string(ahead); {
	case s.closer != "" && strings.HasPrefix(text, s.closer):
		mark, s.closer = s.closer, ""
	case s.closer != "":
	case strings.HasPrefix(text, "<![CDATA["):
		mark, s.closer = "<![CDATA[", "]]>"
	case strings.HasPrefix(text, "<!--"):
		mark, s.closer = "<!--", "-->"
	case text[0] == '<', s.isInTag && (text[0] == '>' || text[0] == '"'):
		mark = text[:1]
		s.isInTag = mark != ">" || s.isInValue
		s.isInValue = s.isInValue != (mark == `"`)
	}
	_, _ = s.source.Discard(len(mark)) // it has been peeked at
	return mark
}
