package client

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reeve/reeve/internal/sys/text"
	"github.com/reeve/reeve/internal/sys/wait"
	"github.com/reeve/reeve/internal/workspace"
)

const (
	maxMessage = 32 << 20
	// replyTimeout bounds the writes that belong to no call, such as the answer to a ping.
	replyTimeout = 10 * time.Second
)

// pipes is the stdio transport. Unlike the SDK's, it skips the banners and logs
// that servers print among their messages, and gives up on a write that the
// server does not read.
type pipes struct {
	child   *workspace.Process
	lines   *bufio.Scanner
	turn    chan struct{} // held while writing
	closing sync.Once
}

func (s *Server) stdio(ctx context.Context, l *link) (sdk.Transport, error) {
	program := workspace.Program{Argv: s.Settings.Command, Dir: s.Settings.Cwd, Env: workspace.Environ(s.Settings.Environment), Confined: s.Confined}
	child, err := s.Workspace.Spawn(ctx, program)
	if err != nil {
		return nil, fmt.Errorf("cannot start it: %w; check mcp.%s.command", err, s.Name)
	}
	l.pipes = &pipes{child: child, lines: bufio.NewScanner(child.Stdout), turn: make(chan struct{}, 1)}
	l.pipes.lines.Buffer(nil, maxMessage)
	return l.pipes, nil
}

func (p *pipes) Connect(context.Context) (sdk.Connection, error) { return p, nil }

func (*pipes) SessionID() string { return "" }

func (p *pipes) Read(context.Context) (jsonrpc.Message, error) {
	for p.lines.Scan() {
		if line := bytes.TrimLeft(p.lines.Bytes(), " \t\uFEFF"); bytes.HasPrefix(line, []byte("{")) {
			if message, err := jsonrpc.DecodeMessage(quoteStructured(bytes.Clone(line))); err == nil {
				return message, nil
			}
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return nil, fmt.Errorf("it sent a message over the limit of %d MiB", maxMessage>>20)
	}
	return nil, io.EOF
}

func (p *pipes) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	if request, ok := message.(*jsonrpc.Request); !ok || !request.IsCall() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, replyTimeout)
		defer cancel()
	}
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err = p.child.Send(ctx, append(data, '\n')); err != nil {
		_ = p.child.Stdin.Close() // half a message cannot be taken back
	}
	return err
}

func (p *pipes) Close() error {
	p.closing.Do(p.child.Stop)
	return nil
}

// explain replaces the error of a broken pipe with how the server ended.
func (p *pipes) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, sdk.ErrConnectionClosed) || errors.As(err, new(*os.PathError)) {
		_ = p.Close()
		err = fmt.Errorf("it ended with exit code %d", p.child.Exit())
	}
	if said := strings.TrimSpace(p.child.Output()); said != "" && wait.Over(p.child.Done()) {
		return fmt.Errorf("%w: %s", err, strings.Join(strings.Fields(text.Tail(said, 600)), " "))
	}
	return err
}
