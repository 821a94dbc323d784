package api

// Salvaged is what came of [Salvage]. Its JSON is public.
type Salvaged struct {
	// Damage says what was found. If it is empty, the database is sound and nothing was done.
	Damage string `json:"damage"`
	// Kept is the copy of the damaged database.
	Kept string `json:"kept,omitempty"`
	// Resumed says that an earlier salvage was cut off and is now complete. Nothing is then counted.
	Resumed bool `json:"resumed,omitempty"`

	Whole   int               `json:"whole"` // the number of sessions in which nothing is known to be missing
	Partial []SalvagedSession `json:"partial"`
	Lost    []SalvagedSession `json:"lost"` // only those that left a trace
	Lessons int               `json:"lessons"`
}

// SalvagedSession is a session that the damage touched.
type SalvagedSession struct {
	ID      string `json:"id"` // empty for a lost one whose id is lost too
	Title   string `json:"title"`
	Project string `json:"project"`
	Gaps    int    `json:"gaps"` // the places at which events are missing
	// Rebuilt says that its details were lost, and were worked out again from its messages.
	Rebuilt bool `json:"rebuilt"`
}
