package history

import (
	"encoding/json"
	"slices"

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/api/check"
	"github.com/reeve/reeve/api/opencode"
	"github.com/reeve/reeve/api/plan"
	"github.com/reeve/reeve/api/receipt"
)

// disown takes out of an export what a later prompt would do on the user's word: their checks,
// which skip the rules, and their leave to change tests. Anybody may have written the file.
// It returns the checks that would have run. Those that did run stay in the criteria and the receipts.
func disown(x *opencode.Export) (dropped []check.Check) {
	if x.Reeve == nil {
		return nil
	}
	var standing, unfinished, planned []check.Check
	var kept []opencode.Record
	for _, record := range x.Reeve.Events {
		event := chat.Event{Kind: record.Kind, Data: record.Data}
		if command, ok := receipt.StandingEvent.Of(event); ok {
			if standing = append(standing, check.Check{Run: command}); command == "" {
				standing = nil
			}
			continue
		}
		if list, ok := receipt.ChecklistEvent.Of(event); ok {
			if unfinished = nil; list.Open {
				unfinished = list.Given
			}
			list.Given, list.MayChangeTests = nil, nil
			record.Data, _ = json.Marshal(list) // it has just been read as JSON
		}
		if run, ok := plan.RunEvent.Of(event); ok && run.Plan != nil {
			planned = append(planned, run.Plan.Checks...)
			run.Plan.Checks, run.Plan.MayChangeTests = nil, nil
			run.Plan.ByModel = true // so that its steps' checks pass the gate
			record.Data, _ = json.Marshal(run)
		}
		if record.Kind != string(plan.LegEvent) { // which would have a resumed plan fetch work from other machines
			kept = append(kept, record)
		}
	}
	x.Reeve.Events, dropped = kept, slices.Concat(standing, unfinished, planned)
	for i := range x.Reeve.Children {
		dropped = append(dropped, disown(&x.Reeve.Children[i])...)
	}
	return dropped
}
