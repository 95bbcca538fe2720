package warmstart

// GrowStack makes the caller's stack large while it is shallow and cheap to move.
func GrowStack() { needRoom(0) }

//go:noinline
func needRoom(i int) byte {
	if i == 0 {
		return 0
	}
	var room [24 << 10]byte
	room[i] = 1
	return room[i/2]
}
