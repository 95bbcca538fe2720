package doctor

import (
	"slices"
	"strings"

	"github.com/guardrun/guardrun/internal/pipeline"
	"github.com/guardrun/guardrun/internal/policy/readable"
	"github.com/guardrun/guardrun/roots"
)

// home says whether the home folder is private, and what code may read there.
func (d *doctor) home(s *pipeline.Setup) {
	home := readable.New(s.Roots, readable.Request{Read: s.Settings.Read})
	if len(home.Private) == 0 || home.Private[0] != s.Roots.Homes[0] {
		d.report(notable, "home", "open: any code can read all of it but the hidden paths", `it is private unless full-access, read or write opens all of it`)
		return
	}
	finding := "private: code reads only the writable folders and common settings"
	open := slices.DeleteFunc(slices.Clone(home.Direct().Open), func(path string) bool { return s.Roots.Zone(path) != roots.Outside })
	if len(open) > 0 {
		finding += ", and " + strings.Join(open, ", ")
	}
	d.report(good, "home", finding, "")
}
