package run

import (
	"fmt"

	"github.com/bulkhead-run/bulkhead/host/internal/units"
	"github.com/bulkhead-run/bulkhead/internal/proc"
)

// Floor is the free space that guests must leave on the data directory's file system.
type Floor struct {
	Dir     string
	MinFree int64
}

// floorWatch holds the floor in two ways. An exec may add only what there is room for, which still lets one delete
// files on a full disk. And if execs that each had room fill it together, they are killed on the way down.
type floorWatch struct {
	Floor
	// narrowed is set when the room, and not the exec's own budget, is its disk limit.
	narrowed  bool
	startFree int64
}

// init returns the exec's disk limit.
func (f *floorWatch) init(floor Floor, limit int64) int64 {
	f.Floor = floor
	free, err := proc.FreeSpace(f.Dir)
	if err != nil || free-f.MinFree >= limit {
		f.startFree = free
		return limit
	}
	f.startFree, f.narrowed = free, true
	return max(1, free-f.MinFree)
}

// taken returns how much less is free than at the start.
func (f *floorWatch) taken() int64 {
	free, _ := proc.FreeSpace(f.Dir)
	return f.startFree - free
}

func (f *floorWatch) breached() bool {
	free, err := proc.FreeSpace(f.Dir)
	return err == nil && free < f.MinFree/2 && free < f.startFree-units.MiB
}

func (f *floorWatch) reason() string {
	return fmt.Sprintf("the data directory's disk is down to the %s that must stay free; delete some files, or lower storage.min_free",
		units.FormatSize(f.MinFree))
}
