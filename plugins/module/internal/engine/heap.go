package engine

import (
	"fmt"
	"math"
	"math/bits"

	"modernc.org/memory"
)

const (
	// coreSize holds the snapshot and all that most guests allocate, with no system call or page fault.
	coreSize = 8<<20 - 4096
	// maxCoreBlock keeps large buffers out of the core, which does not merge free blocks.
	maxCoreBlock = 128 << 10
	// maxSlot is the largest block that the overflow allocator packs with others, and so knows the size of.
	maxSlot = 16 << 10
	// headerSize is the room before a block of the core, or a large one, for its size.
	headerSize = 16
	// hugeBlock is the size from which a block is worth backing with huge pages.
	hugeBlock = 4 << 20
)

// heap is the engine's allocator. The engine packs small objects into pages itself, so few blocks are under 4 KiB.
type heap struct {
	reserved memory.Allocator // Holds the core.
	core     uintptr
	state    coreState

	overflow memory.Allocator
	spilled  bool
	// large holds the size asked for each large block, since only that much of its mapping is ever touched.
	large map[uintptr]uintptr
	limit uintptr

	saved      []byte
	savedState coreState
}

// coreState is all that a snapshot needs besides the core's bytes.
type coreState struct {
	top, used uintptr
	free      [4 * 16]uintptr // For each size class, a list linked through its blocks.
}

func (h *heap) open() (err error) {
	h.limit = math.MaxInt
	if h.core, err = h.reserved.UintptrMalloc(coreSize); err != nil {
		return fmt.Errorf("reserve the JavaScript heap: %w", err)
	}
	return nil
}

func (h *heap) close() {
	h.releaseOverflow()
	_ = h.reserved.Close()
}

// sizeClass rounds a size up to one of four steps between powers of two.
func sizeClass(size uintptr) (class int, rounded uintptr) {
	last := max(size, 64) - 1
	shift := bits.Len(uint(last)) - 3
	return shift*4 + int(last>>shift&3), (last>>shift + 1) << shift
}

func (h *heap) inCore(block uintptr) bool { return block-h.core < coreSize }

func (h *heap) room() uintptr { return h.limit - min(h.state.used, h.limit) }

// alloc returns zero if the limit or the system refuses.
func (h *heap) alloc(size uintptr) uintptr {
	if size > h.room() {
		return 0
	}
	if size > maxCoreBlock {
		return h.allocOverflow(size)
	}
	class, rounded := sizeClass(size)
	block := h.state.free[class]
	switch {
	case block != 0:
		h.state.free[class] = *at[uintptr](block)
	case h.state.top+headerSize+rounded <= coreSize:
		block = h.core + h.state.top + headerSize
		*at[uintptr](block - headerSize) = rounded
		h.state.top += headerSize + rounded
	default:
		return h.allocOverflow(size)
	}
	h.state.used += rounded
	return block
}

func (h *heap) allocOverflow(size uintptr) uintptr {
	block, err := h.overflow.UintptrMalloc(int(max(size, 1)))
	if err != nil {
		return 0
	}
	h.spilled = true
	if size > maxSlot {
		if h.large == nil {
			h.large = map[uintptr]uintptr{}
		}
		h.large[block] = size
	}
	if size >= hugeBlock {
		adviseHuge(block, size)
	}
	h.state.used += h.size(block)
	return block
}

// size returns how much of a block may be used.
func (h *heap) size(block uintptr) uintptr {
	if h.inCore(block) {
		return *at[uintptr](block - headerSize)
	}
	if size := uintptr(memory.UintptrUsableSize(block)); size <= maxSlot {
		return size
	}
	return h.large[block]
}

func (h *heap) free(block uintptr) {
	size := h.size(block)
	h.state.used -= size
	if h.inCore(block) {
		class, _ := sizeClass(size)
		*at[uintptr](block), h.state.free[class] = h.state.free[class], block
		return
	}
	if size > maxSlot {
		delete(h.large, block)
	}
	if size >= hugeBlock {
		discard(block, size) // The allocator would keep it resident, where it counts against the guest.
	}
	_ = h.overflow.UintptrFree(block)
}

func (h *heap) realloc(block, size uintptr) uintptr {
	old := h.size(block)
	if size <= old && size > old/2 {
		return block
	}
	if !h.inCore(block) && old > maxSlot && size > old && size <= uintptr(memory.UintptrUsableSize(block)) {
		if size-old > h.room() {
			return 0
		}
		h.large[block], h.state.used = size, h.state.used+size-old
		return block
	}
	moved := h.alloc(size)
	if moved != 0 {
		copy(sliceAt[byte](moved, int(size)), sliceAt[byte](block, int(old)))
		h.free(block)
	}
	return moved
}

func (h *heap) snapshot() bool {
	if h.spilled {
		return false
	}
	h.saved, h.savedState = append(h.saved[:0], sliceAt[byte](h.core, int(h.state.top))...), h.state
	return true
}

func (h *heap) restore() {
	h.releaseOverflow()
	copy(sliceAt[byte](h.core, len(h.saved)), h.saved)
	h.state = h.savedState
}

func (h *heap) releaseOverflow() {
	if h.spilled {
		_ = h.overflow.Close()
		h.spilled, h.large = false, nil
	}
}

func (h *heap) trim() {
	h.releaseOverflow()
	discard(h.core, coreSize)
}
