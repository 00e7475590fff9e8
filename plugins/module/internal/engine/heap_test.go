package engine

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// TestHeapKeepsBlocksApart allocates, resizes and frees at random, in the core and beyond it.
func TestHeapKeepsBlocksApart(t *testing.T) {
	var h heap
	if err := h.open(); err != nil {
		t.Fatal(err)
	}
	defer h.close()
	type block struct {
		address uintptr
		size    int
	}
	random := rand.New(rand.NewPCG(1, 1))
	blocks := make([]block, 250)
	for range 3000 {
		i := random.IntN(len(blocks))
		b, size := &blocks[i], 1+random.IntN(1<<random.IntN(21))
		kept := min(b.size, size)
		switch {
		case b.address == 0:
			b.address = h.alloc(uintptr(size))
		case random.IntN(3) == 0:
			h.free(b.address)
			*b = block{}
			continue
		default:
			b.address = h.realloc(b.address, uintptr(size))
		}
		if bytes.Count(sliceAt[byte](b.address, kept), []byte{byte(i)}) != kept || int(h.size(b.address)) < size {
			t.Fatalf("a block of %d bytes was overwritten or is too small", size)
		}
		b.size = size
		copy(sliceAt[byte](b.address, size), bytes.Repeat([]byte{byte(i)}, size))
	}
	for _, b := range blocks {
		if b.address != 0 {
			h.free(b.address)
		}
	}
	if h.state.used != 0 || !h.spilled {
		t.Errorf("%d bytes are counted after all were freed; the overflow was used: %v", h.state.used, h.spilled)
	}
}
