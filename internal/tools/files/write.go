package files

import (
	"context"
	_ "embed" // for the description

	"github.com/reeve/reeve/api/chat"
	"github.com/reeve/reeve/internal/core/tool"
)

//go:embed write.md
var writeDoc string

type writeArgs struct {
	FilePath string `json:"filePath"`
	Content  string `json:"content"`
}

// Write returns the write tool.
func Write() *tool.Tool {
	return tool.New(tool.Spec[writeArgs]{
		Name: "write", Effect: chat.Edits, Key: "edit", Doc: writeDoc, Offer: prefersEdits,
		Needs: tool.ThroughWorkspace[writeArgs], Run: write,
	})
}

func write(ctx context.Context, call *tool.Call, a writeArgs) (tool.Result, error) {
	if a.FilePath == "" {
		return tool.Result{}, errNoPath
	}
	spelling := respell(call.Workspace, &a.FilePath)
	changes, err := call.Workspace.Apply(ctx, overwrite(a.FilePath, a.Content))
	if err != nil {
		return tool.Result{}, err
	}
	c := changes[0]
	return tool.Result{
		Text: "Wrote file successfully." + spelling, Title: call.Workspace.Rel(c.Path),
		Detail: chat.WriteDetail{Path: c.Path, Existed: !c.Created, EditDetail: detailOf(c)},
	}, nil
}
