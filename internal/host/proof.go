package host

import (
	"context"
	"strings"

	"github.com/reeve/reeve/api"
	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/filesys"
	"github.com/reeve/reeve/internal/work/proof"
)

func (p *project) addCheck(w api.Words) error {
	if err := p.ensure(w.ID); err != nil {
		return err
	}
	event := receipt.StandingEvent.New(strings.TrimSpace(w.Text))
	if p.host.busy(w.ID) {
		return p.holding(w.ID).Record(w.ID, event)
	}
	return p.chore(w.ID, func() error { return p.Record(w.ID, event) })
}

// showCheck tells the feed of a check that runs outside any session.
func (p *project) showCheck(run receipt.Progress) {
	p.host.publish(p, "", receipt.ProgressEvent.New(run))
}

func (p *project) prove(ctx context.Context, in api.Proving) (*receipt.Receipt, error) {
	r, err := p.Prover.Prove(ctx, proof.ProveOptions{Options: in.Options, Base: in.Base, Watch: p.showCheck})
	if err != nil {
		return nil, err
	}
	return r, p.deliver(r, in.Receipt, false)
}

func (p *project) vouched(r *receipt.Receipt) (bool, error) {
	if r == nil {
		return false, api.Usagef("the receipt is missing")
	}
	return p.Store.Vouched(r.Digest())
}

func (p *project) recheck(ctx context.Context, in api.Rechecking) (receipt.Rechecked, error) {
	own, err := p.vouched(in.Receipt)
	if err != nil {
		return receipt.Rechecked{}, err
	}
	o := proof.RecheckOptions{Own: own, Timeout: in.Timeout, Watch: p.showCheck}
	if in.File != "" {
		o.Omit = []string{p.Config.Paths.Below(filesys.Resolve(in.File))}
	}
	return p.Prover.Recheck(ctx, in.Receipt, o)
}
