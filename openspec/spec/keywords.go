package spec

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"specwatch/openspec/diag"
)

type keyword int

const (
	kwRequirement keyword = iota
	kwRequirements
	kwScenario
	kwScenarios
	kwAdded
	kwModified
	kwRemoved
	kwRenamed
	kwPurpose
	kwWhy
	kwDomain
	kwFrom
	kwTo
	kwReason
	kwNote
	kwNotInForce
	kwPreviously
	kwNone
	kwStep
	kwAnd
	kwVerdict
	kwPass
	kwFail
	kwCritical
)

// keywords is the one table of the words that carry structure, in lower case.
// A spelling comes before any other that it begins with.
var keywords = [...][]string{
	kwRequirement:  {"requirement", "requisito", "requerimiento", "exigence", "anforderung", "需求", "要件"},
	kwRequirements: {"requirements", "requisitos", "requerimientos", "exigences", "anforderungen", "需求", "要件"},
	kwScenario:     {"scenario", "escenario", "cenário", "scénario", "szenario", "场景", "場景", "情境", "シナリオ"},
	kwScenarios:    {"scenarios", "escenarios", "cenários", "scénarios", "szenarien", "场景", "場景"},
	kwAdded:        {"added", "new", "añadidos", "agregados", "nuevos", "adicionados", "ajoutées", "新增", "添加", "追加"},
	kwModified:     {"modified", "changed", "updated", "modificados", "modifiées", "修改", "变更", "変更"},
	kwRemoved:      {"removed", "deleted", "eliminados", "removidos", "supprimées", "移除", "删除", "刪除", "削除"},
	kwRenamed:      {"renamed", "renombrados", "renomeados", "renommées", "重命名", "重新命名"},
	kwPurpose:      {"purpose", "propósito", "objetivo", "目的"},
	kwWhy:          {"why", "intent", "motivation", "summary", "por qué", "intención", "为什么"},
	kwDomain:       {"delta for", "delta spec for", "delta para", "delta spec:", "spec delta:", "delta:", "domain:", "capability:", "dominio:"},
	kwFrom:         {"from", "de", "从", "原名"},
	kwTo:           {"to", "a", "para", "到", "新名"},
	kwReason:       {"reason", "migration", "motivo", "razón", "migración", "原因", "迁移"},
	kwNote:         {"note", "nota"},
	kwNotInForce: {
		"deprecated", "obsolete", "historical", "retired", "superseded", "future", "deferred", "planned", "proposed",
		"archived", "out of scope", "non-goals",
	},
	kwPreviously: {"previously", "anteriormente", "previamente", "之前", "此前"},
	kwNone:       {"none", "no", "nothing", "n/a", "not applicable", "zero", "ninguno", "ninguna", "ningún", "nenhum", "aucune", "keine", "无", "暂无", "没有", "無"},
	kwStep:       {"given", "when", "then", "dado", "cuando", "entonces", "当", "那么"},
	kwAnd:        {"and", "but", "y", "pero", "并且", "而且"},
	kwVerdict:    {"verdict", "veredicto", "veredito", "结论"},
	kwPass:       {"passed", "passing", "pass", "approved", "aprobado", "aprovado", "pasa", "通过"},
	kwFail: {
		"failed", "failing", "failure", "fail", "blocked", "rejected", "partial", "incomplete", "pending", "not", "needs",
		"rechazado", "fallido", "falla", "reprovado", "不通过", "未通过", "失败",
	},
	kwCritical: {"critical", "críticos", "crítico", "严重"},
}

// initials has the bytes that each keyword can begin with, which rules out most lines at once.
var initials = func() (initials [len(keywords)][256]bool) {
	for k, spellings := range keywords {
		for _, word := range spellings {
			initials[k][word[0]], initials[k][byte(unicode.ToUpper(rune(word[0])))] = true, true
		}
	}
	return initials
}()

// cut removes the keyword from the start of text, with the spaces after it.
func (k keyword) cut(text string) (rest string, ok bool) {
	if text == "" || !initials[k][text[0]] {
		return text, false
	}
	for _, word := range keywords[k] {
		if len(text) < len(word) || !strings.EqualFold(text[:len(word)], word) {
			continue
		}
		last, _ := utf8.DecodeLastRuneInString(word)
		next, _ := utf8.DecodeRuneInString(text[len(word):])
		if !unicode.Is(unicode.Latin, last) || !unicode.Is(unicode.Latin, next) {
			return strings.TrimLeftFunc(text[len(word):], unicode.IsSpace), true
		}
	}
	return text, false
}

func (k keyword) opens(text string) bool {
	_, ok := k.cut(text)
	return ok
}

// is reports whether text is the keyword and nothing else.
func (k keyword) is(text string) bool {
	rest, ok := k.cut(text)
	return ok && words(rest) == ""
}

// labels reports whether a line opens with "Keyword:", in any bullet or emphasis.
func (k keyword) labels(line string) bool {
	_, ok := k.label(strings.ReplaceAll(words(diag.Shorten(line, 40)), "**", ""))
	return ok
}

// closes reports whether the keyword is the last word of text.
func (k keyword) closes(text string) bool {
	for _, word := range keywords[k] {
		if len(text) >= len(word) && strings.EqualFold(text[len(text)-len(word):], word) {
			return true
		}
	}
	return false
}

// label reads "Keyword: value", with either colon.
func (k keyword) label(text string) (value string, ok bool) {
	if rest, found := k.cut(text); found {
		return cutColon(rest)
	}
	return "", false
}

func cutColon(text string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, ":"); !ok {
		rest, ok = strings.CutPrefix(text, "：")
	}
	return strings.TrimSpace(rest), ok
}

// words drops the bullets, emphasis, brackets and emoji that a line opens with.
func words(text string) string {
	return strings.TrimLeftFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// saysNone reports whether text is a way of saying that a list is empty.
func saysNone(text string) bool {
	text = words(text)
	return text == "" || kwNone.opens(text) && !Normative(text)
}

// Normative reports whether text has one of the words that make a statement a requirement.
func Normative(text string) bool {
	for _, word := range []string{"SHALL", "MUST", "SHOULD", "MAY", "DEBE", "DEVE", "DOIT", "MUSS"} {
		if opensWord(text, word) {
			return true
		}
	}
	return slices.ContainsFunc([]string{"必须", "必須", "应", "應", "不得"}, func(word string) bool { return strings.Contains(text, word) })
}

// opensWord reports whether a word of text begins so. It may go on, as "DEBERÁ" and "MUSTN'T" do.
func opensWord(text, opening string) bool {
	for {
		before, after, isThere := strings.Cut(text, opening)
		if last, _ := utf8.DecodeLastRuneInString(before); !isThere || !unicode.Is(unicode.Latin, last) {
			return isThere
		}
		text = after
	}
}
