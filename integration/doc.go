// Package integration tests the built guardrun binary from end to end, with the
// real kernel, shells and git.
//
// # Worlds
//
// Every test works in a world of its own (world_test.go): an empty home, a git
// project with one commit, a folder outside all roots, and a temporary folder.
// A world lies away from the system's temporary folders, which any command may
// write. Its commands get a clean environment and no terminal, and if the tests
// run as root they run as an unprivileged user.
//
//	w := newWorld(t)          // or newWorld(t, underTmp), newWorld(t, sameUser)
//	w.Write(w.Outside+"/file", "text")
//	w.Guarded(`echo changed > "$OUTSIDE/file"`, "--level", "landlock").Exits(126).Says("refused")
//	w.Bare(`echo changed > "$OUTSIDE/file"`).OK()
//
// A test that destroys something must name only paths in its world, and be
// harmless if guardrun does nothing at all. No test mounts a disk image: that
// drives the host's kernel, and belongs in the guest of .ci/kernels.
//
// On Linux a world kills its processes when its test ends: those that have its
// TEST_WORLD in their environment, and their descendants. A test binary that is
// killed cannot do that, so each loop also bounds itself: see until and world.python.
//
// A test must fail if guardrun does nothing at all, which make test-stubs checks. To
// show that a line has no effect, use world.holds or world.attempt: they see that it ran.
//
// Where Python cannot be had, as in a QEMU guest, the test binary serves as the
// program under test: see world.Helper.
//
// # Scripts
//
// Each testdata/AREA/NAME.txtar is a testscript that runs in a world, as the
// subtest TestScripts/AREA/NAME. It starts in $PROJECT. $WORK is the top of the
// world, so the archive's files are named project/..., home/... and outside/....
// Run guardrun with "exec guardrun". There are two commands beyond testscript's own:
//
//	status N PROGRAM ARG...   like exec, but the exit status must be N
//	need PROGRAM...           skip without these programs; with CI=true, fail
//
// # Variables
//
// GUARDRUN_TEST_BINARY names the binary to test; without it one is built.
// GUARDRUN_TEST_DIR names the folder in which worlds are made; the default is
// /srv for root and the home folder for other users.
package integration
