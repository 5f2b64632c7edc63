package agent_test

import (
	"strings"
	"testing"

	"specwatch/daemon/agent"
)

func TestAResultHasNoSecrets(t *testing.T) {
	t.Setenv("SHOP_API_KEY", "open-sesame-1")
	for said, want := range map[string]string{
		"Used open-sesame-1 to log in.":               "Used [hidden] to log in.",
		"Found sk-ant-" + strings.Repeat("a1", 20):    "Found [hidden]",
		"It reads postgres://shop:hunter2@db/orders.": "It reads postgres://shop:[hidden]@db/orders.",
		"The task-list and the key are fine.":         "The task-list and the key are fine.",
	} {
		result := agent.ParseResult("status: blocked\nexecutive_summary: " + said + "\nquestions:\n- " + said)
		if string(result.Summary) != want || result.Asked()[0] != want {
			t.Errorf("%q became %+v", said, result)
		}
	}
}
