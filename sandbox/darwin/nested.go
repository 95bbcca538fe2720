//go:build unix

package darwin

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/config"
	"github.com/guardrun/guardrun/internal/base/hint"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// Confined reports whether this process runs under a profile of guardrun's.
func Confined() bool {
	if _, err := os.Stat(marker); err != nil {
		return false
	}
	_, err := os.ReadDir(marker)
	return errors.Is(err, syscall.EPERM)
}

// checkNested refuses a policy that wants less writing or less network than the
// sandbox around this process gives, since no second profile can be added.
func checkNested(p policy.Policy) error {
	var setting string
	switch project := p.Roots.Project.Dir; {
	case project != "" && !p.Roots.Allows(project) && unix.Access(project, unix.W_OK) == nil:
		setting = fmt.Sprintf("workspace_mode %q", p.Roots.Workspace)
	case p.Network != config.NetworkOpen && p.Network != config.NetworkLocal && opens(net.Listen("tcp", "127.0.0.1:0")),
		p.Network == config.NetworkLocal && opens(net.ListenPacket("udp", "127.0.0.1:0")):
		setting = fmt.Sprintf("network %q", cmp.Or(p.Network, config.NetworkOff))
	default:
		return nil
	}
	return hint.Wrap(
		fmt.Errorf("%s is stricter than the guardrun sandbox that this command already runs in, and Seatbelt does not nest", setting),
		"give that setting to the outer guardrun")
}

func opens(socket io.Closer, err error) bool {
	return err == nil && socket.Close() == nil
}
