package engine

import (
	"unsafe"

	"modernc.org/libc"
	lib "modernc.org/libquickjs"
)

// allocator returns the table of functions through which the engine uses the heap. None of them ever fails: running
// out of memory ends the run, so a guest can't catch it and the engine's rarely taken error paths stay untaken.
func (vm *VM) allocator() uintptr {
	h := &vm.heap
	table := vm.alloc(int(unsafe.Sizeof(lib.TJSMallocFunctions{})))
	*at[lib.TJSMallocFunctions](table) = lib.TJSMallocFunctions{
		Fjs_malloc: callback(vm, func(_ *libc.TLS, state uintptr, size lib.Tsize_t) uintptr {
			return vm.account(state, h.alloc(uintptr(size)))
		}),
		Fjs_free: callback(vm, func(_ *libc.TLS, state, block uintptr) {
			if block != 0 {
				h.free(block)
				at[lib.TJSMallocState](state).Fmalloc_size = lib.Tsize_t(h.state.used)
			}
		}),
		Fjs_realloc: callback(vm, func(_ *libc.TLS, state, block uintptr, size lib.Tsize_t) uintptr {
			switch {
			case block == 0:
				return vm.account(state, h.alloc(uintptr(size)))
			case size == 0:
				h.free(block)
				return 0
			default:
				return vm.account(state, h.realloc(block, uintptr(size)))
			}
		}),
		Fjs_malloc_usable_size: callback(vm, func(_ *libc.TLS, block uintptr) lib.Tsize_t {
			return lib.Tsize_t(h.size(block))
		}),
	}
	return table
}

// account checks a new block, and has the engine collect cycles more often as the limit nears, so that a guest is not
// ended for its garbage.
func (vm *VM) account(state, block uintptr) uintptr {
	if block == 0 {
		vm.Abort(ErrOutOfMemory)
	}
	vm.Poll()
	used := lib.Tsize_t(vm.heap.state.used)
	at[lib.TJSMallocState](state).Fmalloc_size = used
	if vm.rt != 0 {
		threshold := &at[lib.TJSRuntime](vm.rt).Fmalloc_gc_threshold
		*threshold = min(max(*threshold, firstCollection), used+lib.Tsize_t(vm.heap.room()/3))
	}
	return block
}

// Collect frees cycles now, and queues the callbacks of finalization registries.
func (vm *VM) Collect() { lib.XJS_RunGC(vm.tls, vm.rt) }

// Used returns how many bytes the engine holds.
func (vm *VM) Used() int64 { return int64(vm.heap.state.used) }

func (vm *VM) alloc(size int) uintptr {
	block := vm.heap.alloc(uintptr(size))
	if block == 0 {
		vm.Abort(ErrOutOfMemory)
	}
	return block
}

// cString copies text into a block that the caller gives to heap.free. The engine gets no pointer to Go's memory.
func cString[T string | []byte](vm *VM, text T) uintptr {
	block := vm.alloc(len(text) + 1)
	bytes := sliceAt[byte](block, len(text)+1)
	bytes[copy(bytes, text)] = 0
	return block
}

// discardSparePages empties the pages that the C library's allocator, which holds the engine's call frames, keeps for
// reuse after deep recursion. It offers no way to ask, so they are allocated, discarded and freed again.
func discardSparePages(tls *libc.TLS) {
	const page = 64<<10 - 64
	var blocks [64]uintptr
	for i := range blocks {
		if blocks[i] = libc.Xmalloc(tls, page); blocks[i] != 0 {
			discard(blocks[i], page)
		}
	}
	for _, block := range blocks {
		libc.Xfree(tls, block)
	}
}
