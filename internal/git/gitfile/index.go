// Package gitfile reads what the journal must know about a repository straight
// from its files. Running git would run what the repository's config names.
package gitfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
)

// Dir splits a path at the git directory that it lies in, by name alone.
func Dir(path string) (dir, inside string, ok bool) {
	before, inside, ok := strings.Cut(path+"/", ".git/")
	if !ok || !strings.HasSuffix(before, "/") {
		if i := strings.Index(path+"/", "/.git/"); i >= 0 {
			return path[:i+len("/.git")], strings.TrimPrefix(path[i+len("/.git"):], "/"), true
		}
		// A bare repository has a longer name, and so may any folder.
		if !ok || !strings.HasPrefix(inside, "worktrees/") {
			return "", "", false
		}
	}
	return before + ".git", strings.TrimSuffix(inside, "/"), true
}

// IsIndex reports whether path names the index of a work tree.
func IsIndex(path string) bool {
	if !strings.HasSuffix(path, "/index") {
		return false
	}
	_, _, ok := Dir(path)
	return ok
}

// IndexSum returns a digest of all that an index means. It leaves out the file
// times and caches, which git refreshes whenever it looks at the work tree.
func IndexSum(index []byte) (sum []byte, ok bool) {
	for _, idSize := range idSizes() {
		digest := sha256.New()
		extensions, ok := entries(index, idSize, func(path, meaning []byte) {
			digest.Write(meaning)
			digest.Write(path)
			digest.Write([]byte{0})
		})
		for _, extension := range extensions {
			if !slices.Contains([]string{"UNTR", "FSMN", "EOIE", "IEOT"}, string(extension[:4])) {
				digest.Write(extension)
			}
		}
		if ok {
			return digest.Sum(nil), true
		}
	}
	return nil, false
}

// trackedFolders returns the folders in which the index has a file.
func trackedFolders(index []byte) (folders map[string]bool, ok bool) {
	for _, idSize := range idSizes() {
		folders = map[string]bool{}
		extensions, ok := entries(index, idSize, func(path, _ []byte) {
			for end := len(path); end > 0; {
				if end = bytes.LastIndexByte(path[:end], '/'); end < 0 || folders[string(path[:end])] {
					return
				}
				folders[string(path[:end])] = true
			}
		})
		if ok {
			// A split index has most of its entries in another file.
			return folders, !slices.ContainsFunc(extensions, func(e []byte) bool { return string(e[:4]) == "link" })
		}
	}
	return nil, false
}

// idSizes returns the sizes of SHA-1 and SHA-256. An index does not say which
// it uses, but parses with only one.
func idSizes() []int { return []int{20, 32} }

// entries calls visit with each entry's path, and its mode, id and flags.
func entries(index []byte, idSize int, visit func(path, meaning []byte)) (extensions [][]byte, ok bool) {
	const headerSize, modeAt, idAt, extendedFlag, lengthMask = 12, 24, 40, 0x4000, 0xfff
	if len(index) < headerSize+idSize || string(index[:4]) != "DIRC" {
		return nil, false
	}
	version, rest := binary.BigEndian.Uint32(index[4:]), index[headerSize:len(index)-idSize]
	var path, meaning []byte
	for range binary.BigEndian.Uint32(index[8:]) {
		at := idAt + idSize + 2
		if len(rest) < at+2 {
			return nil, false
		}
		flags := binary.BigEndian.Uint16(rest[at-2:])
		if flags&extendedFlag != 0 {
			at += 2
		}
		meaning = append(append(meaning[:0], rest[modeAt:modeAt+4]...), rest[idAt:at]...)
		drop := len(path)
		if version == 4 {
			drop, at = offset(rest, at)
		}
		size := bytes.IndexByte(rest[at:], 0)
		if size < 0 || drop < 0 || drop > len(path) {
			return nil, false
		}
		path = append(path[:len(path)-drop], rest[at:at+size]...)
		if at += size + 1; version != 4 {
			at = (at + 7) &^ 7
		}
		if at > len(rest) || min(len(path), lengthMask) != int(flags&lengthMask) {
			return nil, false
		}
		visit(path, meaning)
		rest = rest[at:]
	}
	for len(rest) >= 8 {
		size := 8 + int(binary.BigEndian.Uint32(rest[4:]))
		if size > len(rest) {
			return nil, false
		}
		extensions, rest = append(extensions, rest[:size]), rest[size:]
	}
	return extensions, len(rest) == 0
}

// offset reads git's variable-length number at data[at:].
func offset(data []byte, at int) (n, next int) {
	for n = -1; at < len(data); at++ {
		if n = (n+1)<<7 | int(data[at]&0x7f); data[at] < 0x80 {
			return n, at + 1
		}
	}
	return -1, at
}
