package eval

import (
	"fmt"
	"math"
	"time"

	"github.com/reeve/reeve/api/receipt"
	"github.com/reeve/reeve/internal/sys/wait"
)

// The verdicts of a [Result] that are not a receipt's.
const (
	Done   = "done"   // another agent exited 0
	Halted = "halted" // a limit ended the attempt, which is scored as it stands
	Broken = "error"  // the agent failed to work, as when its provider is down
)

// Result is one contender's attempt at one task.
type Result struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	Model   string `json:"model"`
	Solved  bool   `json:"solved"`
	// Verdict is what the agent made of its own work.
	Verdict  string  `json:"verdict"`
	Cost     float64 `json:"cost"` // USD
	Seconds  float64 `json:"seconds"`
	Requests int     `json:"requests"` // those of its top session, if it says
	// TimedOutAfter and CheckTimedOutAfter are the limits, in seconds, that ended the agent and the check that scores it, if any did.
	TimedOutAfter      float64 `json:"timedOutAfter,omitempty"`
	CheckTimedOutAfter float64 `json:"checkTimedOutAfter,omitempty"`
	// Failing are the commit's tests that it failed, where the runner names them.
	Failing []string `json:"failing,omitempty"`
	// Error is set if the attempt does not count.
	Error string `json:"error,omitempty"`
	// Log is the file that holds the agent's output.
	Log string `json:"log"`
}

func (r Result) String() string {
	if r.Error != "" {
		return "not counted: " + r.Error
	}
	outcome := "not solved"
	if r.Solved {
		outcome = "solved"
	}
	took := wait.Seconds(r.Seconds).Round(time.Second)
	line := fmt.Sprintf("%s, verdict %s, $%.4f, %v", outcome, r.Verdict, r.Cost, took)
	if r.TimedOutAfter > 0 {
		line += "; it timed out, and a longer --timeout repeats it"
	}
	if r.CheckTimedOutAfter > 0 {
		line += "; the check timed out, and a longer --check-timeout repeats it"
	}
	return line
}

// claim says whether the verdict tells a user that the work is done, and whether it tells them anything.
func (r Result) claim() (done, made bool) {
	switch r.Verdict {
	case Done, string(receipt.Proven), string(receipt.Pass), string(receipt.SelfChecked):
		return true, true
	}
	return false, r.Verdict == string(receipt.Failed)
}

// Report is what an eval came to.
type Report struct {
	Check  string    `json:"check"`
	Models []Summary `json:"models"`
	Tasks  []Result  `json:"tasks"`
}

// Summary sums up one contender's attempts that count.
type Summary struct {
	Model  string `json:"model"`
	Solved Share  `json:"solved"`
	// WrongVerdicts is taken of the attempts whose verdict said that the work was done, or that it had failed.
	WrongVerdicts Share   `json:"wrongVerdicts"`
	TotalCost     float64 `json:"totalCost"`
	// Cost and Seconds are for one task.
	Cost    Mean `json:"cost"`
	Seconds Mean `json:"seconds"`
}

// Share is a count out of a total, with Wilson's 95% interval for the true rate.
type Share struct {
	Count int     `json:"count"`
	Of    int     `json:"of"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// Mean is an average, with half the width of Student's 95% interval. One value gives no interval.
type Mean struct {
	Mean   float64  `json:"mean"`
	Margin *float64 `json:"margin"`
}

func summarise(o Options, results []Result) *Report {
	report := &Report{Check: o.Check, Tasks: append([]Result{}, results...)}
	for _, c := range o.Contenders {
		var costs, seconds []float64
		solved, claims, wrong, total := 0, 0, 0, 0.0
		for _, r := range results {
			if r.Model != c.Name || r.Error != "" {
				continue
			}
			costs, seconds, total = append(costs, r.Cost), append(seconds, r.Seconds), total+r.Cost
			if r.Solved {
				solved++
			}
			done, made := r.claim()
			if made {
				claims++
			}
			if made && done != r.Solved {
				wrong++
			}
		}
		report.Models = append(report.Models, Summary{
			Model: c.Name, Solved: shareOf(solved, len(costs)), WrongVerdicts: shareOf(wrong, claims),
			TotalCost: total, Cost: meanOf(costs), Seconds: meanOf(seconds),
		})
	}
	return report
}

// z is the normal distribution's quantile for 95% on both sides.
const z = 1.959964

func shareOf(count, of int) Share {
	if of == 0 {
		return Share{High: 1}
	}
	n, p := float64(of), float64(count)/float64(of)
	centre, half := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	scale := 1 + z*z/n
	return Share{Count: count, Of: of, Low: max((centre-half)/scale, 0), High: min((centre+half)/scale, 1)}
}

func meanOf(values []float64) (m Mean) {
	n := float64(len(values))
	for _, v := range values {
		m.Mean += v / n
	}
	if len(values) < 2 {
		return m
	}
	variance := 0.0
	for _, v := range values {
		variance += (v - m.Mean) * (v - m.Mean) / (n - 1)
	}
	m.Margin = new(student(len(values)-1) * math.Sqrt(variance/n))
	return m
}

// student returns the quantile of Student's distribution that matches z. Past the table, a series is within 0.5%.
func student(degrees int) float64 {
	if table := [...]float64{12.706, 4.303, 3.182, 2.776, 2.571}; degrees <= len(table) {
		return table[degrees-1]
	}
	d := float64(degrees)
	return z + (z*z*z+z)/(4*d) + (5*math.Pow(z, 5)+16*z*z*z+3*z)/(96*d*d)
}

// String gives the count and its interval, for a table.
func (s Share) String() string {
	if s.Of == 0 {
		return "-"
	}
	return fmt.Sprintf("%d/%d (%.0f-%.0f%%)", s.Count, s.Of, 100*s.Low, 100*s.High)
}

// Text gives the mean and its margin, for a table.
func (m Mean) Text(format func(float64) string) string {
	if m.Margin == nil {
		return format(m.Mean)
	}
	return format(m.Mean) + " ± " + format(*m.Margin)
}
