// Command soak runs mixed execs and runaways through a real `bulkhead serve`, while it kills and stops workers and kills
// the host, and checks every result.
//
//	go run ./bench/soak [-seed N] [-execs N] [-callers N] [-workspaces N]
//
// The seed fixes each caller's execs and the sequence of blows. How they interleave is the machine's choice.
//
// The run has five rounds, and every workspace is audited after each. Workers are struck in all of them, but the host only
// in the first two: a restart would hide a leak, so one host must live through the rest. Last comes a calm, in which one
// caller is timed alone and beside one that sends only runaways.
//
// It exits 1 if a result is wrong or something keeps growing. A timing target that is missed is only printed.
package main
