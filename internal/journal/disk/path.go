package disk

import "strings"

// Join returns the path of an entry of dir.
func Join(dir, base string) string {
	return strings.TrimSuffix(dir, "/") + "/" + base
}

// Split returns the folder and the last name of a clean absolute path.
func Split(path string) (dir, base string) {
	i := strings.LastIndexByte(path, '/')
	return path[:max(i, 1)], path[i+1:]
}

// Within reports whether a clean absolute path is dir or lies below it.
func Within(path, dir string) bool {
	return dir != "" && strings.HasPrefix(path, dir) && (len(path) == len(dir) || dir == "/" || path[len(dir)] == '/')
}
