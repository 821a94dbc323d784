package receipt

// Rechecked is what a receipt's checks come to now.
type Rechecked struct {
	Passed   bool        `json:"passed"`
	SameTree bool        `json:"sameTree"`
	Tree     string      `json:"tree"`
	Criteria []Criterion `json:"criteria"`
	// Skipped names what only a model could say again.
	Skipped []string `json:"skipped"`

	// Verdict, with its Reasons and Experiments, is set if the experiments were repeated.
	Verdict     Verdict      `json:"verdict,omitempty"`
	Reasons     []string     `json:"reasons,omitempty"`
	Experiments []Experiment `json:"experiments,omitempty"`
	// NotRepeated says why they were not, if the checks pass.
	NotRepeated string `json:"notRepeated,omitempty"`
}
