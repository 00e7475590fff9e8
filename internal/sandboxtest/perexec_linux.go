package sandboxtest

import (
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
	"github.com/bulkhead-run/bulkhead/sdk/sandbox"
)

// RunPerExec runs the tests of walls, budgets and the door again, under the lifecycle "exec". It is for a driver that
// makes those sandboxes in another way.
func (d Driver) RunPerExec(t *testing.T) {
	open := d.Backend
	d.Backend = func(w *Worker) (sdk.Backend, error) {
		w.Config.Lifecycle = sandbox.PerExec
		return open(w)
	}
	d.runEach(t,
		testScriptsBehaveAsUnderBashDashC, testGuestsHaveTheirOwnIdentityAndVariables, testGuestThatCannotBeStartedFails,
		testAllThatAnExecStartedEndsWithIt, testProcessThatKeepsForkingAwayIsCaught, testCancelEndsAGuestThatIgnoresSignals,
		testManyExecsAtOnceKeepTheirOwnResults, testRunawaysAreKilledForTheRightLimit, testUsageIsReported,
		testProtectedPathsHold, testGuestsReachNothingOfTheHosts, testDangerousSystemCallsAreRefused,
		testGuestCannotTakeTheAgentDown, testOverlappingExecsCannotReachEachOther, testEachExecHasItsOwnProxyAndTools,
		testTrustFollowsTheAuthorityAndIsRepaired,
	)
}
