// Package windows tests the built guardrun.exe from end to end.
//
// On Windows, go test runs these tests. On Linux, the script named run beside
// this file runs them under Wine. GUARDRUN_TEST_BINARY names the program to
// test; without it one is built.
package windows
