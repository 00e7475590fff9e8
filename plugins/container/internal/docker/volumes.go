package docker

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/mount"
)

// coverVolumes puts an empty, read-only folder at each VOLUME of the image. Docker would give it a writable folder on
// its own disk, whatever ReadonlyRootfs says, where no limit or quota counts.
func (f *files) coverVolumes(volumes map[string]struct{}) error {
	binds := f.mounts
	for _, volume := range slices.Sorted(maps.Keys(volumes)) {
		volume = path.Join("/", volume)
		if slices.ContainsFunc(f.mounts, func(m mount.Mount) bool { return m.Target == volume }) {
			continue // Docker makes no volume where there is a mount.
		}
		for _, m := range binds {
			if strings.HasPrefix(volume, m.Target+"/") {
				return fmt.Errorf("the image's VOLUME %s would hide a part of %s; use an image without it", volume, m.Target)
			}
		}
		f.mounts = append(f.mounts, mount.Mount{Type: mount.TypeTmpfs, Target: volume, ReadOnly: true})
	}
	return nil
}
