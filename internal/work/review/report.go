package review

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
	"github.com/reeve/reeve/internal/sys/text"
)

type answer struct {
	Findings []api.Claim `json:"findings"`
	Summary  string      `json:"summary" desc:"One or two sentences on the change as a whole"`
}

// findingsTool returns the tool through which the reviewer fills in the report.
func findingsTool(r *api.Review) *tool.Tool {
	give := func(_ context.Context, call *tool.Call, a answer) (tool.Result, error) {
		w, findings := call.Workspace, []api.Finding{}
		for _, claim := range a.Findings {
			name, inside := strings.CutPrefix(filepath.Clean(claim.File), w.Root()+"/")
			if !inside && !filepath.IsLocal(name) || claim.Line < 1 || claim.Severity == "" {
				return tool.Result{}, fmt.Errorf("%q needs a severity, a file of the project and a line from 1; call again with all findings", claim.Title)
			}
			claim.File, claim.Title, claim.Body = name, w.Rights().Mask(claim.Title), w.Rights().Mask(claim.Body)
			findings = append(findings, api.Finding{Claim: claim})
		}
		r.Findings, r.Summary, r.Complete = findings, w.Rights().Mask(a.Summary), true
		return tool.Result{Text: "Recorded. You may stop.", Title: text.Count(len(findings), "finding")}, nil
	}
	return tool.New(tool.Spec[answer]{Name: "findings", Effect: chat.Talks, Doc: "Give all your findings, once you have looked.", Run: give})
}

func rank(r *api.Review) {
	place := func(f api.Finding) int {
		n := 2 * slices.Index([]string{"critical", "high", "medium", "low"}, f.Severity)
		if !f.Confirmed {
			n++
		}
		return n
	}
	slices.SortStableFunc(r.Findings, func(a, b api.Finding) int { return place(a) - place(b) })
}
