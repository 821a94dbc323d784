package claude

import (
	"testing"

	"github.com/reeve/reeve/internal/config"
)

func TestToolsGoByClaudeCodesNames(t *testing.T) {
	for id, want := range map[string]string{
		"plan_exit": "ExitPlanMode", "background_cancel": "TaskStop", "read_mcp_resource": "ReadMcpResourceTool",
		"webfetch": "WebFetch", "edit": "Edit", "lsp_rename": "LspRename", "shop_pay": "mcp__shop__pay",
	} {
		if got := toolNames(id, []string{"shop"})[0]; got != want {
			t.Errorf("%s is called %s, want %s", id, got, want)
		}
	}
}

func TestASkillRefusesEveryToolThatEdits(t *testing.T) {
	c := newCondition(config.ClaudeHook{If: "Edit", Type: config.DenyHook})
	for id, want := range map[string]bool{"edit": true, "ast_grep_replace": true, "lsp_rename": true, "read": false} {
		if got := c.holds(nil, id, toolNames(id, nil), nil); got != want {
			t.Errorf("%s is refused: %t", id, got)
		}
	}
}
