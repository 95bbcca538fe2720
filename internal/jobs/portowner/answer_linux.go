package portowner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/display"
	"github.com/guardrun/guardrun/internal/base/exit"
	"github.com/guardrun/guardrun/internal/command/portquery"
	"github.com/guardrun/guardrun/internal/jobs"
)

// answerAsLsof prints hosts and ports as numbers, as with -nP.
func answerAsLsof(q portquery.Query, owners []jobs.PortOwner) error {
	if q.PidsOnly {
		for _, pid := range pidsOf(owners) {
			fmt.Println(pid)
		}
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 1, ' ', 0)
	_, _ = fmt.Fprintln(table, "COMMAND\tPID\tUSER\tFD\tTYPE\tDEVICE\tSIZE/OFF\tNODE\tNAME")
	for _, o := range owners {
		owner, fd, address := strconv.Itoa(int(o.User)), "?", o.Local.String()
		if account, err := user.LookupId(owner); err == nil {
			owner = account.Username
		}
		if o.FD >= 0 {
			fd = strconv.Itoa(o.FD)
		}
		if o.Local.Addr().IsUnspecified() {
			address = fmt.Sprint("*:", o.Local.Port())
		}
		if o.Protocol == jobs.TCP {
			address += " (LISTEN)"
		}
		// A space in the name would move the pid to another column.
		name := strings.Join(strings.Fields(display.Visible(o.Name)), `\x20`)
		if name == "" {
			name = "?"
		}
		_, _ = fmt.Fprintf(table, "%.9s\t%d\t%s\t%su\tIPv%s\t%d\t0t0\t%s\t%s\n", name, o.Pid, owner, fd, familyOf(o), o.Inode, strings.ToUpper(protocolOf(o)), address)
	}
	return table.Flush()
}

// answerAsFuser prints only the pids on stdout, and the rest of each line on stderr.
func answerAsFuser(q portquery.Query, owners []jobs.PortOwner) error {
	var out, rest io.Writer = os.Stdout, os.Stderr
	if q.Silent {
		out, rest = io.Discard, io.Discard
	}
	for _, s := range q.Selectors {
		if pids := pidsOf(picked(owners, s)); len(pids) > 0 {
			_, _ = fmt.Fprintf(rest, "%-20s", fmt.Sprintf("%d/%s:", s.First, s.Protocol))
			for _, pid := range pids {
				_, _ = fmt.Fprintf(out, " %5d", pid)
			}
			_, _ = fmt.Fprintln(rest)
		}
	}
	if q.Signal == "" {
		return nil
	}
	signal := unix.SignalNum("SIG" + q.Signal)
	if number, err := strconv.Atoi(q.Signal); err == nil {
		signal = syscall.Signal(number)
	}
	var failure error
	for _, pid := range pidsOf(owners) {
		if err := unix.Kill(pid, signal); err != nil && !errors.Is(err, unix.ESRCH) {
			failure = exit.With(1, fmt.Errorf("fuser cannot signal pid %d: %w", pid, err))
		}
	}
	return failure
}
