package acp

import (
	sdk "github.com/coder/acp-go-sdk"

	"github.com/reeve/reeve/api/hunks"
)

// location names a line of a file, or with 0 the whole file.
func location(path string, line int) sdk.ToolCallLocation {
	if line == 0 {
		return sdk.ToolCallLocation{Path: path}
	}
	return sdk.ToolCallLocation{Path: path, Line: new(int64(line))}
}

// diffContent gives an editor each hunk apart, since whole files are not logged.
func diffContent(files []hunks.File) (content []sdk.ToolCallContent, locations []sdk.ToolCallLocation) {
	content = []sdk.ToolCallContent{}
	for _, file := range files {
		for _, h := range file.Hunks {
			change := sdk.ToolDiffContent(file.Path, h.After())
			if before := h.Before(); before != "" {
				change.Diff.OldText = &before
			}
			content, locations = append(content, change), append(locations, location(file.Path, h.Start))
		}
	}
	return content, locations
}
