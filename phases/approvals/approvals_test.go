package approvals_test

import (
	"slices"
	"strings"
	"testing"

	"specwatch/phases/approvals"
)

var (
	approveDesign = approvals.Label{Verb: approvals.Approve, Subject: "design"}
	reviseDesign  = approvals.Label{Verb: approvals.Revise, Subject: "design"}
)

const whole = `# add-lights

Next: review design.md.

>> Voided design: it changed.

Above.

- [x] approve proposal <!-- aa11 --> fine by me
- [ ] revise design <!-- bb22 -->
  Shorter.

  And plainer.
- [ ] approve design <!-- cc33 -->

Below.
`

func TestAFileIsWrittenAsItWasRead(t *testing.T) {
	f := approvals.Parse(whole)
	if got := f.String(); got != whole {
		t.Errorf("got:\n%s", got)
	}
	if f.Title != "add-lights" || f.Next != "review design.md." || !slices.Equal(f.Messages, []string{"Voided design: it changed."}) {
		t.Errorf("got %+v", f)
	}
	if got := approvals.Parse(strings.ReplaceAll(whole, "\n", "\r\n")).String(); got != whole {
		t.Errorf("with CRLF, got %q", got)
	}
}

func TestBoxesAreFoundByDigestAndByLabel(t *testing.T) {
	f := approvals.Parse(whole)
	want := []approvals.Tick{{Verb: approvals.Approve, Subject: "proposal", Digest: "aa11"}}
	if got := f.Ticks(); !slices.Equal(got, want) {
		t.Errorf("the ticks are %+v", got)
	}
	for claim, holds := range map[string]bool{
		"a ticked box is a tick":      f.HasTick("aa11"),
		"an open box is no tick":      f.HasBox("bb22") && !f.HasTick("bb22"),
		"another digest has no box":   !f.HasBox("dd44"),
		"an offered box is not typed": !f.HasTypedTick(),
		"a box without a digest is":   approvals.Parse("- [x] skip design").HasTypedTick(),
		"a box has its line":          f.LineOf(approveDesign) == 14,
		"a missing box has line 0":    f.LineOf(approvals.Label{Verb: approvals.Skip, Subject: "design"}) == 0,
	} {
		if !holds {
			t.Errorf("it is not so that %s", claim)
		}
	}
}

func TestLinesThatAreBoxes(t *testing.T) {
	for line, want := range map[string]string{
		"- [ ] approve design":                     "- [ ] approve design",
		"*   [X]  Approve  Design.":                "- [x] approve design",
		"1. [x] **skip** `design`":                 "- [x] skip design",
		"- [x] retry apply <!--AB12--> once more":  "- [x] retry apply <!-- ab12 --> once more",
		"- [x] approve design gladly <!-- ab -->":  "- [x] approve design <!-- ab --> gladly",
		"- [x] revise design: make it short":       "- [x] revise design make it short",
		"- [x] Fast Forward":                       "- [x] fast-forward",
		"- [x] Omitted = keep":                     "- [x] answer omitted=keep",
		"- [x] answer which:ab=Log In <!-- cd -->": "- [x] answer which:ab=Log In <!-- cd -->",
		"```\n- [x] stop apply":                    "- [x] stop apply",
	} {
		written := approvals.File{Boxes: approvals.Parse(line).Boxes}.String()
		if !strings.HasSuffix(written, "\n\n"+want+"\n") {
			t.Errorf("%q becomes %q, want %q", line, written, want)
		}
	}
}

func TestLinesThatAreNoBoxesStayAsNotes(t *testing.T) {
	for text, isUnknownTick := range map[string]bool{
		"- [x] approve design once Legal agrees": true,
		"- [x] approve":                          true,
		"- [x] buy milk":                         true,
		"- [x] colour=red":                       true,
		"- [~] approve design":                   true,
		"- [ ] buy milk":                         false,
		"  - [x] buy milk":                       false,
		"> - [x] approve design":                 false,
		"```\n- [x] approve design\n```":         false,
		"<!--\n- [x] approve design\n-->":        false,
		"# My own heading":                       false,
	} {
		f := approvals.Parse(text)
		if len(f.Boxes) > 0 || strings.Join(f.Above, "\n") != text || (len(f.Unknown) > 0) != isUnknownTick {
			t.Errorf("%q is read as %+v", text, f)
		}
	}
}

func TestWhichLinesBelongToABox(t *testing.T) {
	for _, c := range []struct{ text, note, below string }{
		{"- [ ] approve design <!-- ab --> One.\n  Two.\n\n    Three.", "One.\nTwo.\n\n  Three.", ""},
		{"- [x] approve design\nOne.\n  Two.", "", "One.\n  Two."},
		{"- [x] revise design\nOne.\n\nTwo.", "One.", "Two."},
		{"- [ ] revise design\nOne.", "", "One."},
		{"- [ ] revise design\n  >> Ours.\n  One.", "One.", ""},
		{"- [ ] revise design\n>> Ours.\n  One.", "", "  One."},
		{"- [ ] approve design\nNext: mine", "", "Next: mine"},
	} {
		f := approvals.Parse(c.text)
		note, below := f.Boxes[0].Note(), strings.Join(f.Below, "\n")
		if note != c.note || below != c.below {
			t.Errorf("%q has the note %q, and %q below", c.text, note, below)
		}
	}
}

func TestTextCannotPassForABoxOrAMessage(t *testing.T) {
	for _, text := range []string{
		"- [x] approve design", "No.\n  1. [x] approve design <!-- ab -->", "No.\r- [x] approve design", "No.\n>> Voided", "\x1b[2J",
	} {
		box := approvals.Box{Label: reviseDesign, Digest: "cd", Asks: text, Details: []string{text}}
		box.AddNote(text)
		written := approvals.File{Title: text, Next: text, Messages: []string{text}, Boxes: []approvals.Box{box}}.String()
		f := approvals.Parse(written)
		if len(f.Boxes) != 1 || len(f.Messages) != 3 || f.Boxes[0].Note() == "" || strings.ContainsAny(written, "\r\x1b") {
			t.Errorf("%q is written as:\n%s", text, written)
		}
	}
}

func TestANoteHidesNoLaterBox(t *testing.T) {
	for _, text := range []string{"<!-- drop this", "```", "~~~go\nx"} {
		box := approvals.Box{Label: reviseDesign, Digest: "cd"}
		box.AddNote(text)
		written := approvals.File{Boxes: []approvals.Box{box, {Label: approveDesign, Digest: "ab", Ticked: true}, box}}.String()
		if f := approvals.Parse(written); len(f.Boxes) != 3 || !f.HasTick("ab") {
			t.Errorf("%q is written as:\n%s", text, written)
		}
	}
}

func TestOnlyAnAnswerMatchesInAnyCase(t *testing.T) {
	answer := func(subject string) approvals.Label { return approvals.Label{Verb: approvals.Answer, Subject: subject} }
	for _, c := range []struct {
		a, b approvals.Label
		want bool
	}{
		{approveDesign, approveDesign, true},
		{approveDesign, reviseDesign, false},
		{approveDesign, approvals.Label{Verb: approvals.Approve, Subject: "Design"}, false},
		{answer("which=Log  In"), answer("which=log in"), true},
		{answer("which=log out"), answer("which=log in"), false},
	} {
		if got := c.a.Matches(c.b); got != c.want {
			t.Errorf("the match of %q and %q is %v", c.a, c.b, got)
		}
	}
}

func TestLayoutAndNotesAreNoPartOfTheMeaning(t *testing.T) {
	for _, c := range []struct {
		old, text string
		same      bool
	}{
		{"- [x] approve", "*  [X] Approve", true},
		{"Shorter.", "Longer.", true},
		{"Below.", "", true},
		{"[x]", "[ ]", false},
		{"aa11", "aa12", false},
		{"revise design", "skip design", false},
		{"add-lights", "add-bells", false},
		{"Next: review", "Next: write", false},
		{"Voided", "Held", false},
	} {
		edited := approvals.Parse(strings.Replace(whole, c.old, c.text, 1))
		if got := approvals.Parse(whole).SameMeaning(edited); got != c.same {
			t.Errorf("with %q for %q, SameMeaning is %v", c.text, c.old, got)
		}
	}
}

func TestTheNotesOfABoxThatGoesAreKept(t *testing.T) {
	var f approvals.File
	for _, box := range approvals.Parse(whole).Boxes {
		f.KeepNotes(box)
	}
	const want = "\nNote on approve proposal:\n  fine by me\n\nNote on revise design:\n  Shorter.\n\n  And plainer."
	if got := strings.Join(f.Below, "\n"); got != want {
		t.Errorf("got %q", got)
	}
}
