// Package bench measures the reeve binary against a scripted model with no
// latency. It needs nothing outside the repository:
//
//	go test ./bench -run '^$' -bench . -benchtime 5x
//
// Each figure is the median over the runs. docs/performance.md explains them.
package bench
