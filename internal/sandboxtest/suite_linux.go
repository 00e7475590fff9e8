package sandboxtest

import (
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/bulkhead-run/bulkhead/sdk"
)

// Driver is one way to make sandboxes.
type Driver struct {
	Name string
	// Need, if set, skips a test that this machine can't run.
	Need func(t testing.TB)
	// Backend opens the plugin with the worker's Config and Setup. Its guests must have this machine's programs, and
	// those of [Toolchain] on their PATH.
	Backend func(w *Worker) (sdk.Backend, error)
	// GVisor says that the sandbox is gVisor, which counts memory and writes less exactly.
	GVisor bool
	// Remote says that guests have a copy of the files, and an interface that they can see but not use.
	Remote bool
}

// Run runs the whole suite, each test as a subtest.
func (d Driver) Run(t *testing.T) {
	d.runEach(t,
		testScriptsBehaveAsUnderBashDashC,
		testGuestsHaveTheirOwnIdentityAndVariables,
		testLargeSourceWorksAndIsInNoArgumentOrVariable,
		testScriptsWorkAsEditorsSaveThem,
		testStandardInputIsStreamed,
		testMissingWorkingDirectoryIsRefused,
		testGuestThatCannotBeStartedFails,
		testAllThatAnExecStartedEndsWithIt,
		testProcessThatKeepsForkingAwayIsCaught,
		testCancelEndsAGuestThatIgnoresSignals,
		testUnreadOutputHoldsUpNeitherCancelNorOtherExecs,
		testManyExecsAtOnceKeepTheirOwnResults,
		testServerIsReachableFromTheNextExecAndFromOutside,
		testLifecycleExecSharesOnlyFiles,
		testCloseEndsRunningGuests,
		testJavaScriptKeepsTheModuleContract,
		testPythonCallsMain,
		testRunawaysAreKilledForTheRightLimit,
		testHonestWorkIsNotKilled,
		testExecKeepsItsProcessesWhateverLaterOnesUse,
		testUsageIsReported,
		testProtectedPathsHold,
		testFileStaysProtectedAfterItsOwnerReplacesIt,
		testMountsNest,
		testPartsOfAWorkspaceAreNeverReachedThroughALink,
		testGuestsReachNothingOfTheHosts,
		testDangerousSystemCallsAreRefused,
		testGuestCannotTakeTheAgentDown,
		testOverlappingExecsCannotReachEachOther,
		testOverlappingExecsShareTheirPorts,
		testExecWithFarLargerLimitsSharesPortsToo,
		testRealWork,
		testToolCommand,
		testToolCallEndsWithItsCommand,
		testJavaScriptImportsTools,
		testPythonImportsTools,
		testProxyCarriesBytesAndLeavesTheLoopbackDirect,
		testEachExecHasItsOwnProxyAndTools,
		testTrustFollowsTheAuthorityAndIsRepaired,
	)
}

func (d Driver) runEach(t *testing.T, tests ...func(*testing.T, Driver)) {
	for _, test := range tests {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name(), "sandboxtest.test")
		t.Run(name, func(t *testing.T) {
			if d.Remote { // Most of the time goes in waiting for a sandbox.
				t.Parallel()
			}
			test(t, d)
		})
	}
}

// canaryVariable is set in the test's own environment, and no guest may see it.
const canaryVariable = "HOST_CANARY"

var toolchain = flag.String("toolchain", "", "a folder whose bin already holds the programs that the tests build")

// Toolchain is a host folder whose bin holds bulkhead-agent, and try, with which guests do what a shell can't.
func Toolchain() string { return *toolchain }

// Main builds the toolchain and runs the tests. TestMain calls it.
func Main(m *testing.M) {
	flag.Parse()
	err := os.Setenv(canaryVariable, rand.Text())
	if err == nil && *toolchain == "" {
		err = buildToolchain()
		defer func() { _ = os.RemoveAll(*toolchain) }()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
}

func buildToolchain() (err error) {
	if *toolchain, err = os.MkdirTemp("", "bulkhead-tools-"); err != nil {
		return err
	}
	const module = "github.com/bulkhead-run/bulkhead"
	build := exec.Command("go", "build", "-o", *toolchain+"/bin/",
		module+"/cmd/bulkhead-agent", module+"/internal/sandboxtest/testdata/try")
	build.Stderr = os.Stderr
	return errors.Join(build.Run(), os.Chmod(*toolchain, 0o755))
}
