//go:build linux

package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/config"
)

// measureInstall runs npm ci, which first deletes what the last run installed.
func measureInstall(ctx context.Context, s *site, runs int) ([]figure, error) {
	const line = "npm ci --offline --no-audit --no-fund --no-update-notifier"
	npm, err := exec.LookPath("npm")
	if err != nil {
		return nil, err
	}
	w, err := s.newWorld(ctx, "install", usualSize())
	if err != nil {
		return nil, err
	}
	w.env = append(w.env, "PATH="+systemPath+":"+filepath.Dir(npm))
	if err := writePackages(w.project, filepath.Join(w.home, "others"), s.goroot); err != nil {
		return nil, err
	}
	// This warms the cache.
	if _, err := w.shell(ctx, "echo node_modules > .gitignore; "+line); err != nil {
		return nil, err
	}
	t, err := interleave(ctx, runs, append([]subject{w.bare(line), w.guarded(line)}, w.baselines(line)...)...)
	if err != nil {
		return nil, err
	}
	figures := []figure{ratio("npm ci of 19,000 files", t[1], t[0], "bare", 1.12)}
	return append(figures, againstBaseline(t[1:], t[2:], "  guarded")...), w.confirm(config.LevelSupervised)
}

// A lockEntry is one package in package-lock.json, or a package.json.
type lockEntry struct {
	Name         string            `json:"name,omitempty"`
	Version      string            `json:"version"`
	Resolved     string            `json:"resolved,omitempty"`
	Integrity    string            `json:"integrity,omitempty"`
	Dependencies map[string]string `json:"dependencies,omitempty"`
}

// writePackages makes dir an npm project whose dependencies are archives in
// shelf. Their number and size are those of a web application's; their text is
// cut from Go's sources.
func writePackages(dir, shelf, goroot string) error {
	const packages, filesInEach = 760, 24
	texts, err := sampleTexts(goroot)
	if err != nil {
		return err
	}
	project := lockEntry{Name: "app", Version: "1.0.0", Dependencies: map[string]string{}}
	lock := struct {
		Version  int                  `json:"lockfileVersion"`
		Packages map[string]lockEntry `json:"packages"`
	}{3, map[string]lockEntry{"": project}}
	for i := range packages {
		name := fmt.Sprint("package", i)
		manifest, _ := json.Marshal(lockEntry{Name: name, Version: "1.0.0"})
		files := []archived{{"package.json", manifest}}
		for j := range filesInEach {
			folder := [...]string{"", "lib/", "lib/util/", "dist/"}[j*4/filesInEach]
			files = append(files, archived{fmt.Sprint(folder, "file", j, ".js"), texts[(i*filesInEach+j)%len(texts)]})
		}
		archive, err := pack(files)
		path := filepath.Join(shelf, name+".tgz")
		if err = errors.Join(err, os.WriteFile(path, archive, 0o644)); err != nil {
			return err
		}
		sum := sha512.Sum512(archive)
		project.Dependencies[name] = "file:" + path
		lock.Packages["node_modules/"+name] = lockEntry{
			Version: "1.0.0", Resolved: "file:" + path, Integrity: "sha512-" + base64.StdEncoding.EncodeToString(sum[:]),
		}
	}
	manifest, _ := json.Marshal(project)
	locked, _ := json.Marshal(lock)
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o644),
		os.WriteFile(filepath.Join(dir, "package-lock.json"), locked, 0o644),
	)
}

func sampleTexts(goroot string) (texts [][]byte, err error) {
	const longest = 16 << 10
	err = filepath.WalkDir(filepath.Join(goroot, "src", "go"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".go") {
			return err
		}
		text, err := os.ReadFile(path)
		texts = append(texts, text[:min(len(text), longest)])
		return err
	})
	return texts, err
}

type archived struct {
	name string
	text []byte
}

func pack(files []archived) ([]byte, error) {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: "package/" + f.name, Mode: 0o644, Size: int64(len(f.text))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.text); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), zipped.Close())
	return out.Bytes(), err
}
