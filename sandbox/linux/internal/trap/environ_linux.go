package trap

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/guardrun/guardrun/internal/base/vocab"
)

// redactedPrefix marks a spare entry, such as GUARDRUN_REDACTED_URL=text without its login. The
// supervisor cannot add strings to a caller's memory, so at execve it points past this prefix.
const redactedPrefix = "GUARDRUN_REDACTED_"

// WithLent returns env with those of the lent variables that a command keeps, and without
// the others.
func WithLent(env []string, lent []vocab.Variable, keeps func(name string) bool) []string {
	env = slices.Clone(env)
	for _, v := range lent {
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, v.Name+"=") })
		var prefix string
		if keeps(v.Name) {
			env, prefix = append(env, v.Name+"="+v.Value), redactedPrefix
		}
		if v.StaysSet {
			env = append(env, prefix+v.Name+"="+v.Redacted)
		}
	}
	return env
}

// WithRedacted returns env with the entries that stand in for variables which a shell may set later.
func WithRedacted(env []string, later []vocab.Variable) []string {
	env = slices.Clone(env)
	for _, v := range later {
		if entry := redactedPrefix + v.Name + "=" + v.Redacted; v.StaysSet && !slices.Contains(env, entry) {
			env = append(env, entry)
		}
	}
	return env
}

// outlivedExec reports whether the caller still has a variable that it lost with its
// badge, because its execve then failed.
func (c *call) outlivedExec() bool {
	if len(c.Variables) == 0 {
		return false
	}
	caller, found := c.labelledProcess(int(c.tid))
	if found && caller.program != caller.former {
		return false
	}
	text, err := os.ReadFile("/proc/" + strconv.Itoa(int(c.tid)) + "/environ")
	return err == nil && slices.ContainsFunc(c.Variables, func(v vocab.Variable) bool {
		return !c.Lender.MayKeep(caller.effectiveBadge(), v.Name) && strings.Contains("\x00"+string(text), "\x00"+v.Name+"="+v.Value+"\x00")
	})
}

// refuseOutlived refuses such a caller a file. bash reads a script that the kernel would
// not start, and runs it in its own process.
func (c *call) refuseOutlived(f file) reply {
	if f.stat.Mode&0o111 != 0 {
		c.report(vocab.Blocked{
			Act: "read", Target: f.path, Reason: "the shell would run it in a process that has another tool's secret",
			Hint: "begin the script with #!/bin/sh, or run it on a line of its own",
		})
	}
	return fail(unix.EACCES)
}

// withholdVariables takes the variables that a badge may not keep out of the
// environment of an execve. env is the list at address.
//
// It rewrites the caller's array of pointers, and no string: after vfork those are the
// parent's too. No race matters: a caller that has a variable is trusted with it.
func (c *call) withholdVariables(address uint64, env []string, next vocab.Badge) error {
	lost := func(entry string) (vocab.Variable, bool) {
		name, value, _ := strings.Cut(entry, "=")
		i := slices.IndexFunc(c.Withheld, func(v vocab.Variable) bool { return v.Name == name && v.Value == value })
		if i < 0 || c.Lender.MayKeep(next, name) {
			return vocab.Variable{}, false
		}
		return c.Withheld[i], true
	}
	if !slices.ContainsFunc(env, func(entry string) bool { _, is := lost(entry); return is }) {
		return nil
	}
	pointers := make([]uint64, len(env))
	if err := c.words(address, pointers); err != nil {
		return err
	}
	var kept []uint64
	for i, entry := range env {
		if v, is := lost(entry); !is {
			kept = append(kept, pointers[i])
		} else if at := slices.Index(env, redactedPrefix+v.Name+"="+v.Redacted); at >= 0 {
			kept = append(kept, pointers[at]+uint64(len(redactedPrefix)))
		}
	}
	if err := c.rewriteEnv(address, kept, len(env)); err != nil {
		return err
	}
	c.restoreForParent(envList{address, pointers, append(kept, 0)[:min(len(kept)+1, len(env))]})
	return nil
}

// rewriteEnv puts pointers in the place of a list that has room for as many entries.
func (c *call) rewriteEnv(address uint64, kept []uint64, room int) error {
	kept = append(kept, 0)
	if !c.callerWaits() {
		return unix.ESRCH
	}
	return transferWords(unix.ProcessVMWritev, int(c.tid), address, kept[:min(len(kept), room)])
}

// transferWords reads or writes words in a thread's memory.
func transferWords(transfer func(int, []unix.Iovec, []unix.RemoteIovec, uint) (int, error), tid int, address uint64, words []uint64) error {
	size := 8 * len(words)
	local := []unix.Iovec{{Base: (*byte)(unsafe.Pointer(&words[0])), Len: uint64(size)}}
	n, err := transfer(tid, local, []unix.RemoteIovec{{Base: uintptr(address), Len: size}}, 0)
	if err == nil && n != size {
		return unix.EFAULT
	}
	return err
}
