// Package checker runs a check to a piece of [check.Evidence].
//
// Whatever goes wrong with a check is its failure, with the reason as evidence:
// a refusal, a missing program, a timeout. A check reads and runs only through a
// workspace, so its evidence is already masked, and nothing that it starts
// outlives it.
package checker
