package gitfile

import (
	"crypto/sha1" //nolint:gosec // the index's checksum, not a defence
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"maps"
	"slices"
)

// Index is what an index means, without its file times and caches.
type Index struct {
	IDSize int
	Sparse bool
	// Paths has each path's mode, id and flags: once, or for each side of a conflict.
	Paths map[string][]string
}

const modeSize = 4

// ParseIndex reads an index that is whole in one file.
func ParseIndex(data []byte) (Index, error) {
	for _, idSize := range idSizes() {
		index := Index{IDSize: idSize, Paths: map[string][]string{}}
		extensions, ok := entries(data, idSize, func(path, meaning []byte) {
			index.Paths[string(path)] = append(index.Paths[string(path)], string(meaning))
		})
		has := func(name string) bool {
			return slices.ContainsFunc(extensions, func(e []byte) bool { return string(e[:4]) == name })
		}
		if ok && has("link") {
			return Index{}, errors.New("it is a split index")
		} else if ok {
			index.Sparse = has("sdir")
			return index, nil
		}
	}
	return Index{}, errors.New("it is no valid index")
}

// Objects returns the ids of the objects that a path needs in this repository.
func (x Index) Objects(path string) (ids []string) {
	const submodule = 0o160000
	for _, meaning := range x.Paths[path] {
		if binary.BigEndian.Uint32([]byte(meaning)) != submodule {
			ids = append(ids, hex.EncodeToString([]byte(meaning[modeSize:modeSize+x.IDSize])))
		}
	}
	return ids
}

// Encode returns the index's file. Like the one that git read-tree writes, it has
// no file times, so git compares each file's content once.
func (x Index) Encode() []byte {
	const beforeMode, afterMode, flagsSize = 24, 12, 2
	data, count := []byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x00"), uint32(0)
	for _, path := range slices.Sorted(maps.Keys(x.Paths)) {
		for _, meaning := range x.Paths[path] {
			if len(meaning) > modeSize+x.IDSize+flagsSize {
				data[7] = 3 // the version that has extended flags
			}
			entry := slices.Concat(make([]byte, beforeMode), []byte(meaning[:modeSize]), make([]byte, afterMode), []byte(meaning[modeSize:]+path))
			data, count = append(append(data, entry...), make([]byte, 8-len(entry)%8)...), count+1
		}
	}
	binary.BigEndian.PutUint32(data[8:], count)
	if x.Sparse {
		data = append(data, "sdir\x00\x00\x00\x00"...)
	}
	digest := sha1.New() //nolint:gosec // see the import
	if x.IDSize == sha256.Size {
		digest = sha256.New()
	}
	digest.Write(data)
	return digest.Sum(data)
}
