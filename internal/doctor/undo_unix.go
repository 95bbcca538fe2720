//go:build unix

package doctor

import (
	"fmt"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/bytesize"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/internal/journal/disk"
	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/sandbox"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// undo says what is kept, and what that costs.
func (d *doctor) undo(s *pipeline.Setup, plan policy.Plan) {
	spec := s.Keeping("")
	if !s.Settings.Undo {
		d.report(notable, "undo", "switched off: what a command destroys is gone", "set enabled = true under [undo]")
		return
	}
	if len(spec.Roots) == 0 || sandbox.Confined() {
		return
	}
	// A store that is still to be made will lie in the nearest folder that exists.
	place, check := spec.Store.Dir, spec.Promise
	store, _ := disk.ByPath(place).Look()
	for !store.Exists() && place != "/" {
		place, _ = disk.Split(place)
		store, _ = disk.ByPath(place).Look()
		check = func() error { return unix.Access(place, unix.W_OK) }
	}
	if err := check(); err != nil {
		d.report(notable, "undo", "nothing can be kept in "+place+": "+err.Error(), hint.Of(err))
		return
	}
	entries, bytes := spec.Store.Size()
	noun := "entries"
	if entries == 1 {
		noun = "entry"
	}
	d.report(good, "undo", fmt.Sprintf("%d %s, %s of %s, in %s", entries, noun, bytesize.Format(bytes), bytesize.Format(spec.Store.MaxSize), spec.Store.Dir), "")
	if bytes > spec.Store.MaxSize {
		d.report(notable, "undo", "the store is above its size, so until its entries are a day old only small changes are kept",
			"guardrun changes forget ID frees an entry's space; or raise max_size under [undo]")
	}
	if plan.Level != string(config.LevelSupervised) {
		d.report(notable, "undo", "partial: only the paths that a command names are kept", "")
	}
	if project, _ := disk.ByPath(spec.Project).Look(); project.Exists() && project.Device != store.Device {
		d.report(notable, "undo", "the project is on another filesystem than the store, so each deleted file is copied",
			"set XDG_STATE_HOME to a folder on the project's filesystem")
	}
}
