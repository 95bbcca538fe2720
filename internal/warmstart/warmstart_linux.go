package warmstart

import "runtime"

func init() {
	go startSpareThread()
	GrowStack()
}

// startSpareThread pays for the first LockOSThread, which starts a thread.
func startSpareThread() {
	runtime.LockOSThread()
	runtime.UnlockOSThread()
}
