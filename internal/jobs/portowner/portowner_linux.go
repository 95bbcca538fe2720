package portowner

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/command/portquery"
	"github.com/guardrun/guardrun/internal/jobs"
	"github.com/guardrun/guardrun/internal/state"
)

const (
	descriptorFormat = "%d,%d,%d,%d"
	maxSeen          = 64 << 10 // bytes; the kernel takes twice that in a variable
)

// Finder returns a function that tells which pids a stand-in would answer with now.
func Finder(project string) func(portquery.Query) []int {
	all := sync.OnceValue(func() []jobs.PortOwner { return jobs.PortOwners(project, nil) })
	return func(q portquery.Query) []int { return pidsOf(picked(all(), q.Selectors...)) }
}

// Prepare makes the links for those of the tools that are installed.
func Prepare(project string, tools []string) (s StandIns, err error) {
	for _, tool := range tools {
		if realTool(tool) == "" {
			continue
		}
		link, err := makeLink(tool)
		if err != nil {
			return StandIns{}, fmt.Errorf("%s will not see the ports of other commands: %w", tool, err)
		}
		s.links = append(s.links, link)
	}
	if len(s.links) == 0 {
		return s, nil
	}
	var seen []byte
	for _, o := range jobs.PortOwners(project, inherited()) {
		if len(seen) < maxSeen {
			seen = fmt.Appendf(seen, descriptorFormat+" ", o.Inode, o.Pid, o.FD, o.Started)
		}
	}
	s.seen = string(seen)
	return s, nil
}

// makeLink takes the state folder, where no command can put a program of its own.
func makeLink(tool string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	sum := fnv.New32a()
	_, _ = sum.Write([]byte(self))
	link := state.Wrappers.Path(fmt.Sprintf("%s-%x", tool, sum.Sum32()), tool)
	if link == "" {
		return "", state.ErrNoHome
	}
	if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
		return "", err
	}
	if err := os.Symlink(self, link); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return link, nil
}

func inherited() (seen []jobs.Descriptor) {
	for text := range strings.FieldsSeq(os.Getenv(seenVariable)) {
		var d jobs.Descriptor
		if _, err := fmt.Sscanf(text, descriptorFormat, &d.Inode, &d.Pid, &d.FD, &d.Started); err == nil {
			seen = append(seen, d)
		}
	}
	return seen
}

// realTool returns the first program of that name on PATH that is no stand-in, or "".
func realTool(tool string) string {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if path, err := exec.LookPath(filepath.Join(dir, tool)); err == nil && filepath.IsAbs(path) && !isStandIn(dir, tool) {
			return path
		}
	}
	return ""
}

func isStandIn(dir, tool string) bool {
	return strings.HasPrefix(filepath.Base(dir), tool+"-") && filepath.Base(filepath.Dir(dir)) == string(state.Wrappers)
}

// Run does what the tool would.
func Run(project string, argv []string) error {
	tool := portquery.Tool(argv[0])
	if q, ok := portquery.Parse(argv); ok {
		switch owners := picked(jobs.PortOwners(project, inherited()), q.Selectors...); {
		case len(owners) > 0 && tool == "lsof":
			return answerAsLsof(q, owners)
		case len(owners) > 0:
			return answerAsFuser(q, owners)
		}
	}
	path := realTool(tool)
	if path == "" {
		return exit.With(exit.NotFound, fmt.Errorf("%s: not found", tool))
	}
	return syscall.Exec(path, slices.Concat([]string{tool}, argv[1:]), os.Environ())
}

func picked(owners []jobs.PortOwner, selectors ...portquery.Selector) []jobs.PortOwner {
	return slices.DeleteFunc(slices.Clone(owners), func(o jobs.PortOwner) bool {
		return !slices.ContainsFunc(selectors, func(s portquery.Selector) bool { return s.Picks(protocolOf(o), familyOf(o), o.Local.Port()) })
	})
}

func pidsOf(owners []jobs.PortOwner) (pids []int) {
	for _, o := range owners {
		pids = append(pids, o.Pid)
	}
	return slices.Compact(pids)
}

func protocolOf(o jobs.PortOwner) string {
	if o.Protocol == jobs.TCP {
		return "tcp"
	}
	return "udp"
}

func familyOf(o jobs.PortOwner) string {
	if o.Local.Addr().Is4() {
		return "4"
	}
	return "6"
}
