//go:build unix

package daemon

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrun/guardrun/internal/base/home"
	"github.com/guardrun/guardrun/sandbox/policy"
)

// A site is where the daemons of one sandbox are found.
type site struct {
	key, dir string
	policy   policy.Policy
}

// environ is the table of tools. A variable that says where a daemon is gets
// replaced; one that holds options keeps them, with ours last.
func (s site) environ(env []string) []string {
	e := variables(slices.Clone(env))
	e.set(folderVariable, s.dir)
	if !s.opensTmux(e) {
		e.set("TMUX_TMPDIR", s.dir)
		e.unset("TMUX")
		e.unset("TMUX_PANE")
	}

	e.add("GRADLE_OPTS", "-Dorg.gradle.daemon.registry.base="+s.dir+"/gradle")
	e.set("MVND_DAEMON_STORAGE", s.dir+"/mvnd")
	for _, name := range []string{"GRADLE_OPTS", "MAVEN_OPTS"} {
		e.add(name, kotlinOptions(e.get(name))+"runFilesPath="+s.dir+"/kotlin")
	}

	// sbt's clients find a server through a file in the project, which cannot be moved.
	e.add("SBT_OPTS", "-Dsbt.server.autostart=false")
	e.set("SBT_NATIVE_CLIENT", "false")
	e.set("SBT_GLOBAL_SERVER_DIR", s.dir+"/sbt")

	// Older releases of sccache know only the port.
	number, _ := strconv.ParseUint(s.key, 16, 64)
	e.set("SCCACHE_SERVER_UDS", s.dir+"/sccache")
	e.set("SCCACHE_SERVER_PORT", strconv.FormatUint(20000+number%12000, 10))

	e.set("NX_SOCKET_DIR", s.dir+"/nx")
	e.set("NX_WORKSPACE_DATA_DIRECTORY", ".nx/workspace-data/"+s.key)
	e.set("TURBO_DAEMON", "false") // only TMPDIR would move its socket
	e.unset("WATCHMAN_SOCK")
	// The socket of git's monitor lies in the git directory, and cannot be moved.
	if s.policy.Protected.GitMonitor {
		e.configureGit("core.fsmonitor", "false")
	}

	e.set("MSBUILDNODEHANDSHAKESALT", e.get("MSBUILDNODEHANDSHAKESALT")+s.key)
	e.set("SharedCompilationId", "guardrun-"+s.key)

	e.set("JUPYTER_RUNTIME_DIR", s.dir+"/jupyter")
	e.offer("JUPYTERLAB_WORKSPACES_DIR", s.dir+"/jupyter-workspaces")
	e.offer("IPYTHONDIR", s.dir+"/ipython") // its history lies beside its start-up scripts
	// A second Chromium hands its work to the one that has the same profile open.
	e.set("CHROME_CONFIG_HOME", s.dir+"/chromium")

	// Bazel keeps its server with its outputs, which are too large for a temporary
	// folder. Other programs read this variable too, so only its workspaces get it.
	if cache := home.Path("XDG_CACHE_HOME", ".cache", "guardrun-bazel/"+s.key); cache != "" && s.usesBazel() {
		e.set("TEST_TMPDIR", cache)
		// With that variable an idle server would stop after 15 seconds.
		if file := stored("bazelrc", "startup --max_idle_secs=10800\n", 0o600); file != "" {
			e.set("BAZELRC", strings.TrimSuffix(file+","+e.get("BAZELRC"), ","))
		}
	}
	return e
}

// kotlinOptions returns the start of the Kotlin daemon's property, with what the
// options already give it.
func kotlinOptions(options string) string {
	const property = "-Dkotlin.daemon.options="
	start := property
	for option := range strings.FieldsSeq(options) {
		if strings.HasPrefix(option, property) && !strings.ContainsAny(option, `"'`) {
			start = option + ","
		}
	}
	return start
}

func (s site) usesBazel() bool {
	project := s.policy.Roots.Project.Dir
	return project != "" && slices.ContainsFunc([]string{"MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel"}, func(name string) bool {
		info, err := os.Lstat(filepath.Join(project, name))
		return err == nil && !info.IsDir()
	})
}

// variables is an environment.
type variables []string

func (e *variables) get(name string) string {
	for _, entry := range *e {
		if key, value, _ := strings.Cut(entry, "="); key == name {
			return value
		}
	}
	return ""
}

func (e *variables) unset(name string) {
	prefix := name + "="
	*e = slices.DeleteFunc(*e, func(entry string) bool { return strings.HasPrefix(entry, prefix) })
}

func (e *variables) set(name, value string) {
	e.unset(name)
	*e = append(*e, name+"="+value)
}

// offer sets a variable that has no value.
func (e *variables) offer(name, value string) { e.set(name, cmp.Or(e.get(name), value)) }

func (e *variables) add(name, option string) {
	e.set(name, strings.TrimSpace(e.get(name)+" "+option))
}
