//go:build linux

package main

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/guardrun/guardrun/config"
)

//go:embed app
var app embed.FS

const installLine = "npm ci --offline --no-audit --no-fund"

// addAddresses gives each locked package its address in the user's registry, as
// lock files usually have it. Without one, npm ci reads each package's metadata too.
const addAddresses = `
const lock = require("./package-lock.json"), registry = process.argv[1].replace(/\/$/, "");
for (const [path, entry] of Object.entries(lock.packages).filter(([path]) => path)) {
  const name = entry.name ?? path.split("node_modules/").pop();
  entry.resolved = registry + "/" + name + "/-/" + name.split("/").pop() + "-" + entry.version + ".tgz";
}
require("fs").writeFileSync("package-lock.json", JSON.stringify(lock));`

// appWorld returns a world in reversible mode whose project is the folder app, with
// its packages installed and in npm's cache.
func (s *site) appWorld(ctx context.Context) (_ *world, err error) {
	if s.app == nil {
		s.app, err = s.newAppWorld(ctx)
	}
	return s.app, err
}

func (s *site) newAppWorld(ctx context.Context) (*world, error) {
	npm, err := exec.LookPath("npm")
	if err != nil {
		return nil, err
	}
	w, err := s.newWorld(ctx, "app", usualSize())
	if err != nil {
		return nil, err
	}
	w.env = append(w.env, "PATH="+systemPath+":"+filepath.Dir(npm)+":"+filepath.Join(s.goroot, "bin"),
		"GUARDRUN_MODE=reversible", "npm_config_update_notifier=false")
	files, err := fs.Sub(app, "app")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(w.project, files); err != nil {
		return nil, err
	}
	// The download needs the npm settings of whoever runs bench.
	const fetch = `node -e "$1" "$(npm config get registry)"
npm ci --cache "$2/.npm" --ignore-scripts --no-audit --no-fund
chown -R --reference "$2" "$2"`
	download := exec.CommandContext(ctx, s.bash, "-ec", fetch, "bench", addAddresses, w.home)
	download.Dir = w.project
	if out, err := download.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("downloading the packages: %w\n%s", err, strings.TrimSpace(string(out)))
	}
	_, err = w.shell(ctx, `printf '%s\n' node_modules lib dist gofmt > .gitignore
git add . && git -c user.name=bench -c user.email=bench@example.com commit -qm app`)
	return w, err
}

// measureInstall runs npm ci, which first deletes what the last run installed.
func measureInstall(ctx context.Context, s *site, runs int) ([]figure, error) {
	w, err := s.appWorld(ctx)
	if err != nil {
		return nil, err
	}
	return job{name: "npm ci of real packages", line: installLine, level: config.LevelSupervised, target: 1.15}.measure(ctx, w, runs)
}

// measureProjects builds and tests with warm caches, as in the course of a day.
func measureProjects(ctx context.Context, s *site, runs int) ([]figure, error) {
	w, err := s.appWorld(ctx)
	if err != nil {
		return nil, err
	}
	jobs := []job{
		{name: "npm run build: tsc and webpack", line: "npm run build"},
		{name: "npm test: jest with Babel", line: "npm test"},
		{name: "warm go build of gofmt", line: "go build -o gofmt cmd/gofmt", short: true},
		{name: "go test of text/template", line: "go test -count=1 -short text/template/...", short: true},
	}
	for i := range jobs {
		jobs[i].level, jobs[i].target, jobs[i].slack = config.LevelSupervised, 1.05, buildSlack
		if _, err := w.shell(ctx, jobs[i].line); err != nil {
			return nil, err
		}
	}
	return measureJobs(ctx, w, runs, jobs...)
}
