package seccomp

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Action is what the kernel does with a call.
type Action uint32

// Allow lets a call through.
const Allow Action = unix.SECCOMP_RET_ALLOW

// Fail makes a call return errno without running.
func Fail(errno unix.Errno) Action { return unix.SECCOMP_RET_ERRNO | Action(errno) }

// Rule gives one system call an action. The first rule that matches decides.
type Rule struct {
	Call uintptr
	// If narrows the rule to some arguments.
	If   *Condition
	Then Action
}

// Condition tests the low 32 bits of an argument, which is all that the kernel reads of a flag or an id.
type Condition struct {
	offset int
	test   bpf.JumpTest
	value  uint32
	and    *Condition
}

// Equals matches when the argument at index arg is value.
func Equals(arg int, value uint32) *Condition { return &Condition{8 * arg, bpf.JumpEqual, value, nil} }

// HasAny matches when the argument at index arg has any of the bits.
func HasAny(arg int, bits uint32) *Condition { return &Condition{8 * arg, bpf.JumpBitsSet, bits, nil} }

// Between matches when the argument at index arg is from low to high, both included.
func Between(arg int, low, high uint32) *Condition {
	return &Condition{8 * arg, bpf.JumpGreaterOrEqual, low, &Condition{8 * arg, bpf.JumpLessOrEqual, high, nil}}
}

// AtMost matches when all 64 bits of the argument at index arg, such as a size or an address, are at most value.
func AtMost(arg int, value uint32) *Condition {
	return &Condition{8 * arg, bpf.JumpLessOrEqual, value, &Condition{8*arg + 4, bpf.JumpEqual, 0, nil}}
}

// And matches when both conditions do.
func (c *Condition) And(other *Condition) *Condition {
	if c == nil {
		return other
	}
	return &Condition{c.offset, c.test, c.value, c.and.And(other)}
}

// Each gives every one of the calls the same action.
func Each(then Action, calls ...uintptr) []Rule {
	rules := make([]Rule, len(calls))
	for i, call := range calls {
		rules[i] = Rule{Call: call, Then: then}
	}
	return rules
}

func nativeArch() uint32 {
	switch runtime.GOARCH {
	case "amd64":
		return unix.AUDIT_ARCH_X86_64
	case "arm64":
		return unix.AUDIT_ARCH_AARCH64
	default:
		return 0
	}
}

// Supported reports whether Install can work here.
func Supported() bool {
	// A kernel that has filters gets as far as reading the missing program.
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_TSYNC, 0)
	return errno == unix.EFAULT && nativeArch() != 0
}

// Install sets no-new-privileges and adds the filter. Calls in another architecture's numbering, which the rules
// would misread, fail with ENOSYS.
func Install(rules []Rule, otherwise Action) error {
	thread, err := install(rules, otherwise, unix.SECCOMP_FILTER_FLAG_TSYNC)
	if thread != 0 {
		return fmt.Errorf("thread %d has a filter of its own", thread)
	}
	return err
}

// Filter is rules that have been compiled, to be installed many times.
type Filter []unix.SockFilter

// Compile fails on an architecture that no filter is written for.
func Compile(rules []Rule, otherwise Action) (Filter, error) {
	if nativeArch() == 0 {
		return nil, errors.New("no filter is written for " + runtime.GOARCH)
	}
	raw, err := bpf.Assemble(compile(rules, otherwise))
	filter := make(Filter, len(raw))
	for i, instruction := range raw {
		filter[i] = unix.SockFilter{Code: instruction.Op, Jt: instruction.Jt, Jf: instruction.Jf, K: instruction.K}
	}
	return filter, err
}

// InstallOnThread is [Install] for the calling thread alone, which must stay locked, and for all that it starts.
func (f Filter) InstallOnThread() error {
	_, err := f.install(0)
	return err
}

func install(rules []Rule, otherwise Action, flags uintptr) (int, error) {
	filter, err := Compile(rules, otherwise)
	if err != nil {
		return 0, err
	}
	return filter.install(flags)
}

// install returns what the system call does, which depends on the flags.
func (f Filter) install(flags uintptr) (int, error) {
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}

	// Both calls must come from one thread. TSYNC then carries both to the others.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("set no-new-privileges: %w", err)
	}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}

// The offsets in struct seccomp_data, on a little-endian machine.
const callAt, archAt, argsAt = 0, 4, 16

func compile(rules []Rule, otherwise Action) []bpf.Instruction {
	const x32Bit = 0x40000000
	foreign := bpf.RetConstant{Val: uint32(Fail(unix.ENOSYS))}
	byCall := slices.SortedStableFunc(slices.Values(rules), func(a, b Rule) int { return cmp.Compare(a.Call, b.Call) })
	return append([]bpf.Instruction{
		bpf.LoadAbsolute{Off: archAt, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: nativeArch(), SkipTrue: 1},
		foreign,
		bpf.LoadAbsolute{Off: callAt, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: x32Bit, SkipFalse: 1},
		foreign,
	}, search(byCall, otherwise)...)
}

// search halves the sorted rules until few are left. The kernel runs a new filter once for every call that there is, and
// gVisor runs it for each that is made.
func search(rules []Rule, otherwise Action) (program []bpf.Instruction) {
	const few = 12
	if len(rules) > few {
		middle := rules[len(rules)/2].Call
		if half := slices.IndexFunc(rules, func(r Rule) bool { return r.Call == middle }); half > 0 {
			lower := search(rules[:half], otherwise)
			return slices.Concat([]bpf.Instruction{
				bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: uint32(middle), SkipFalse: 1}, bpf.Jump{Skip: uint32(len(lower))},
			}, lower, search(rules[half:], otherwise))
		}
	}
	for _, rule := range rules {
		program = append(program, rule.compile()...)
	}
	return append(program, bpf.RetConstant{Val: uint32(otherwise)})
}

// compile returns code that finds the call's number loaded, and leaves it so unless the rule matches.
func (r Rule) compile() []bpf.Instruction {
	body := []bpf.Instruction{bpf.RetConstant{Val: uint32(r.Then)}}
	for c := r.If; c != nil; c = c.and {
		body = append([]bpf.Instruction{
			bpf.LoadAbsolute{Off: uint32(argsAt + c.offset), Size: 4},
			bpf.JumpIf{Cond: c.test, Val: c.value, SkipFalse: uint8(len(body))},
		}, body...)
	}
	if r.If != nil {
		body = append(body, bpf.LoadAbsolute{Off: callAt, Size: 4})
	}
	return append([]bpf.Instruction{bpf.JumpIf{Cond: bpf.JumpEqual, Val: uint32(r.Call), SkipFalse: uint8(len(body))}}, body...)
}
